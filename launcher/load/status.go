package load

// Status is an activity at one moment.
type Status struct {
	Alias   string  `json:"alias"`
	Driver  string  `json:"driver"`
	State   State   `json:"state"`
	Seconds float64 `json:"seconds"`
	Threads int     `json:"threads"`
	Rate    string  `json:"rate"`
	// Cycles is how many it is to run, or nil where it runs until stopped.
	Cycles *int64 `json:"cycles,omitempty"`
	Counts
	// Response is Wait plus Service. Each covers the whole run.
	Response *Latency     `json:"response,omitempty"`
	Service  *Latency     `json:"service,omitempty"`
	Wait     *Latency     `json:"wait,omitempty"`
	EndToEnd *Latency     `json:"endToEnd,omitempty"`
	Slots    []SlotStatus `json:"slots"`
	// Error is why it failed, or else the last error that it counted.
	Error string `json:"error,omitempty"`
}

// SlotStatus is what a slot's motor should be doing, and what it is doing.
type SlotStatus struct {
	Desired State `json:"desired"`
	Actual  State `json:"actual"`
}

// Latency sums up a histogram.
type Latency struct {
	P50Ms float64 `json:"p50Ms"`
	P99Ms float64 `json:"p99Ms"`
	MaxMs float64 `json:"maxMs"`
}

func (h Histogram) latency() *Latency {
	p50 := h.Percentile(50)
	if p50 == nil {
		return nil
	}
	return &Latency{P50Ms: *p50, P99Ms: *h.Percentile(99), MaxMs: *h.Percentile(100)}
}

// Status may be asked for at any time.
func (a *Activity) Status() Status {
	s := Status{Alias: a.alias, Driver: a.driver.Name, Threads: a.threads(), Rate: a.Params.String("rate"), Slots: []SlotStatus{}}
	if a.Params.Has("cycles") {
		s.Cycles = new(int64(a.cycles.size))
	}

	a.mu.Lock()
	s.State = a.state()
	if a.ended != 0 {
		s.Seconds = (a.ended - a.began).Seconds()
	} else if a.began != 0 {
		s.Seconds = (Clock() - a.began).Seconds()
	}
	for _, slot := range a.slots {
		desired := Stopped
		if slot.wanted.Load() && !a.halted.Load() {
			desired = Running
		}
		s.Slots = append(s.Slots, SlotStatus{Desired: desired, Actual: slot.actual})
	}
	for _, err := range []error{a.lastError, a.failure} {
		if err != nil {
			s.Error = Printable(err.Error())
		}
	}
	a.mu.Unlock()

	m := a.Meter
	m.mu.Lock()
	defer m.mu.Unlock()
	s.Counts = m.gather()
	s.Response, s.Service, s.Wait, s.EndToEnd = m.response.latency(), m.service.latency(), m.wait.latency(), m.endToEnd.latency()
	return s
}

func (a *Activity) state() State {
	switch {
	case a.failure != nil:
		return Failed
	case a.ended != 0 && a.halted.Load():
		return Stopped
	case a.ended != 0:
		return Finished
	case a.halted.Load():
		return Stopping
	case a.began != 0:
		return Running
	}
	return Starting
}
