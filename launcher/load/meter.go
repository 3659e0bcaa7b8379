package load

import (
	"sync"
	"sync/atomic"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

const (
	// longest is the top of a histogram. A longer time is recorded as this one.
	longest = 24 * time.Hour
	// maxTallies bounds the histograms' memory however many slots there are.
	maxTallies = 32
)

// Histogram holds lengths of time to within 1%, in fixed memory.
type Histogram struct{ hdr *hdr.Histogram }

// NewHistogram returns an empty Histogram.
func NewHistogram() Histogram {
	h := Histogram{hdr.New(1, int64(longest), 2)}
	h.Reset() // makes its pages resident now, so that they do not look like growth later
	return h
}

// Reset empties h.
func (h Histogram) Reset() { h.hdr.Reset() }

// Percentile returns the time in milliseconds that p percent stayed within, or nil if h is empty.
func (h Histogram) Percentile(p float64) *float64 {
	if h.hdr.TotalCount() == 0 {
		return nil
	}
	return new(float64(h.hdr.ValueAtPercentile(p)) / float64(time.Millisecond))
}

func (h Histogram) add(d time.Duration) {
	_ = h.hdr.RecordValue(int64(min(max(d, 0), longest))) // fails only outside this range
}

// drain moves h's values into each of the others.
func (h Histogram) drain(into ...Histogram) {
	if h.hdr.TotalCount() == 0 {
		return
	}
	for _, other := range into {
		other.hdr.Merge(h.hdr)
	}
	h.Reset()
}

// outcome is what one cycle adds to the counts.
type outcome struct{ completed, good, failed int64 }

var succeeded = outcome{completed: 1, good: 1}

// tally is where a slot records, so that motors do not contend for one lock.
type tally struct {
	mu sync.Mutex
	outcome
	// An op without a schedule is only in unpaced: its service time is its response time.
	unpaced, response, service, wait Histogram
	_                                [64]byte
}

func (t *tally) record(o outcome, due, start, end time.Duration) {
	t.mu.Lock()
	t.completed += o.completed
	t.good += o.good
	t.failed += o.failed
	if due == 0 {
		t.unpaced.add(end - start)
	} else {
		t.response.add(end - due)
		t.service.add(end - start)
		t.wait.add(start - due)
	}
	t.mu.Unlock()
}

// Meter counts and times an activity. Drivers report to it what the engine cannot see.
type Meter struct {
	consumes   Consumption
	onRecovery func(recoveries int64)

	retries, recoveries, deliveries atomic.Int64
	// Lost and Duplicated are kept by a driver that consumes Deliveries.
	Lost, Duplicated atomic.Int64

	mu      sync.Mutex
	tallies []*tally
	// The window is what no sample has shown yet.
	window                            Window
	response, service, wait, endToEnd Histogram
}

// Window is the response and end-to-end times of a stretch of the run.
type Window struct{ Response, EndToEnd Histogram }

// NewWindow returns an empty Window.
func NewWindow() Window { return Window{NewHistogram(), NewHistogram()} }

func newMeter(consumes Consumption, onRecovery func(int64)) *Meter {
	return &Meter{
		consumes: consumes, onRecovery: onRecovery, window: NewWindow(),
		response: NewHistogram(), service: NewHistogram(), wait: NewHistogram(), endToEnd: NewHistogram(),
	}
}

func (m *Meter) tally(slot int) *tally {
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(m.tallies) <= slot%maxTallies {
		m.tallies = append(m.tallies, &tally{
			unpaced: NewHistogram(), response: NewHistogram(), service: NewHistogram(), wait: NewHistogram(),
		})
	}
	return m.tallies[slot%maxTallies]
}

// Recovered counts a connection or session that was replaced, and plants the leak that leak= asks for.
func (m *Meter) Recovered() { m.onRecovery(m.recoveries.Add(1)) }

// Delivered counts a message that arrived.
func (m *Meter) Delivered() { m.deliveries.Add(1) }

// EndToEnd records how long a message took from its publisher to its consumer.
func (m *Meter) EndToEnd(d time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.window.EndToEnd.add(d)
	m.endToEnd.add(d)
}

// Counts are cumulative. One that the driver cannot have is nil.
type Counts struct {
	Published  int64  `json:"published"`
	Consumed   *int64 `json:"consumed,omitempty"`
	Failed     int64  `json:"failed"`
	Retries    int64  `json:"retries,omitempty"`
	Recoveries int64  `json:"recoveries,omitempty"`
	Lost       *int64 `json:"lost,omitempty"`
	Duplicated *int64 `json:"duplicated,omitempty"`
}

// Collect returns the counts, and adds to w the times recorded since the last Collect.
func (m *Meter) Collect(w Window) Counts {
	m.mu.Lock()
	defer m.mu.Unlock()
	counts := m.gather()
	m.window.Response.drain(w.Response)
	m.window.EndToEnd.drain(w.EndToEnd)
	return counts
}

func (m *Meter) gather() Counts {
	counts := Counts{Retries: m.retries.Load(), Recoveries: m.recoveries.Load()}
	var good int64
	for _, t := range m.tallies {
		t.mu.Lock()
		counts.Published += t.completed
		counts.Failed += t.failed
		good += t.good
		t.unpaced.drain(m.window.Response, m.response, m.service)
		t.response.drain(m.window.Response, m.response)
		t.service.drain(m.service)
		t.wait.drain(m.wait)
		t.mu.Unlock()
	}
	switch m.consumes {
	case Replies:
		counts.Consumed = &good
	case Deliveries:
		counts.Consumed, counts.Lost, counts.Duplicated = new(m.deliveries.Load()), new(m.Lost.Load()), new(m.Duplicated.Load())
	}
	return counts
}
