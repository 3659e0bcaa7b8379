package sampler

import (
	"github.com/soakctl/soakctl/bus/event"
)

// Observe implements bus.Stage.
func (s *stage) Observe(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch data := e.Data.(type) {
	case *event.Phase:
		s.phase = data.Name
	case *event.Read:
		s.asked = e.Seq
	case *event.Fault:
		s.onFault()
	case *event.Stop, *event.Abort:
		for _, c := range s.clients {
			c.end()
		}
	default:
		if e.Source.Host() == s.env.Host {
			s.observeHost(e)
		}
	}
}

// observeHost folds an event of this host, whose time is therefore on our clock.
func (s *stage) observeHost(e event.Event) {
	if e.Source.Stage() == event.Sampler {
		s.lastHeard = e.Elapsed
	}
	switch data := e.Data.(type) {
	case *event.Armed:
		s.armed = data
	case *event.Started:
		s.with(data.Client, func(c *client) { c.start(data) })
	case *event.Launched:
		for _, c := range s.clients {
			c.scraper.ask()
		}
	case *event.Exited:
		s.with(data.Client, (*client).end)
	case *event.Close:
		s.onClose(data, e.Elapsed)
	case *event.Restart:
		if data.Stage == event.Faulter {
			s.eachHit(func(h *hit) { h.startOver(e.Elapsed) })
		}
	case *event.Reading:
		for i := range data.Clients {
			s.with(data.Clients[i].Client, func(c *client) { c.recall(&data.Clients[i], data.Phase, s.live) })
		}
	case *event.Recovery:
		s.with(data.Client, func(c *client) {
			c.hits.recovered(data.Cycle)
			if data.Settled != nil {
				c.recall(data.Settled, s.phase, s.live)
			}
		})
	case *event.Overdue:
		s.with(data.Client, func(c *client) { c.hits.overdue(data.Cycle) })
	}
}

func (s *stage) with(name string, do func(*client)) {
	if c := s.byName[name]; c != nil {
		do(c)
	}
}

func (s *stage) eachHit(do func(*hit)) {
	for _, c := range s.clients {
		for _, h := range c.hits {
			do(h)
		}
	}
}

func (s *stage) onFault() {
	s.faulting = true
	if s.live {
		s.followAll()
		s.wakeWatcher()
	}
}

// followAll reads every client's output. A sample that is found later is then known to be no older than this.
func (s *stage) followAll() {
	now := s.env.Elapsed()
	for _, c := range s.clients {
		c.follow(now)
	}
}

func (s *stage) onClose(closed *event.Close, now float64) {
	s.faulting = false
	began := now
	if closed.Began > 0 {
		began = min(closed.Began, now)
	}
	// No client can come back from an earlier fault while this one lasts.
	s.eachHit(func(h *hit) { h.deadline += now - began })
	for _, struck := range closed.Hits {
		s.with(struck.Client, func(c *client) {
			c.sockets.note(closed.Fault, struck, s.armed.Proxies[c.name])
			if struck.Connections > 0 && !c.ended {
				c.hits.add(newHit(closed, struck, began, now, s.env.Plan.Limits.RecoverySeconds(closed.Fault)))
			} else if h := c.hits.latest(); h != nil && closed.Fault == event.FaultStall {
				// It was still away, and may have dialled into this stall.
				h.hold(struck.Held)
				h.stalled = true
			}
		})
	}
	s.wakeWatcher()
}

func (s *stage) wakeWatcher() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}
