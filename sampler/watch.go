package sampler

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// The pause between two polls is a share of the time since the fault, within these bounds.
	shortestPause, longestPause = 0.003, 0.1
	pauseShare                  = 1.0 / 50
	// faultPause is the pause while a fault lasts.
	faultPause = 0.025
	// restFactor times the processor time of a poll is the least pause after it, so
	// that a huge client or TCP table takes a bounded share of a processor.
	restFactor, longestRest = 3, 2.0
	// A timer that is later than this means that the stage itself was held up.
	heldUpSeconds = 1.0
)

// watch polls the clients while a fault lasts or a recovery is pending, and otherwise sleeps.
func (s *stage) watch(ctx context.Context) {
	var due float64
	for {
		before := spentSeconds()
		facts, pause := s.poll(due)
		var timer <-chan time.Time
		if due = 0; pause > 0 {
			pause = max(pause, min(restFactor*(spentSeconds()-before), longestRest))
			timer, due = time.After(event.Duration(pause)), s.env.Elapsed()+pause
		}
		s.publish(facts)
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		case <-timer:
		}
	}
}

// spentSeconds is the processor time of this stage and of the tools that it ran.
// The clock would also count waiting for a processor, and slow a busy machine's run further.
func spentSeconds() (seconds float64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		// The call fails only for an unknown subject or a bad pointer.
		_ = syscall.Getrusage(who, &usage)
		seconds += time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	return seconds
}

// poll advances every open hit. It gives the pause until the next poll, or 0 if none is needed.
func (s *stage) poll(due float64) (facts []fact, pause float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// What a client does during a fault is no recovery from the one before. Its
	// samples are dated all the same: past one that is known to follow the cut, any move is new work.
	if s.faulting {
		s.followAll()
		return nil, faultPause
	}
	v := s.view()
	if due > 0 && v.now-due > heldUpSeconds {
		s.eachHit(func(h *hit) { h.excuse(max(due, h.lifted), v.now) })
	}
	for _, c := range s.clients {
		if len(c.hits) == 0 {
			continue
		}
		facts = append(facts, s.advance(c, v)...)
		for _, h := range c.hits {
			wanted := shortestPause
			if h.settling == nil {
				wanted = min(max(pauseShare*(v.now-h.lifted), shortestPause), longestPause)
			}
			if pause == 0 || wanted < pause {
				pause = wanted
			}
		}
	}
	return facts, pause
}

// advance gathers one client's evidence and draws what follows from it.
func (s *stage) advance(c *client, v *view) []fact {
	if h := c.hits.latest(); h != nil && c.stale(h, v) {
		h.see(c.look(v), v.now)
	}
	// The output is read after the sockets, so that a sample that is found later
	// was printed after the connection was up.
	c.follow(v.now)

	var facts []fact
	for _, h := range slices.Clone(c.hits) {
		h.aim(&c.progress)
		key := fmt.Sprint(c.name, "/", h.cycle)
		settled, missing := c.confirm(h, v)
		switch {
		case missing == "" && (settled != nil || h.overtaken):
			if settled != nil && s.phase == event.PhaseCycling && c.peak.passedBy(settled, v.now) {
				facts = append(facts, c.inventory(v, settled, s.phase, fmt.Sprint("cycle/", h.cycle)))
			}
			facts = append(facts, fact{key, &event.Recovery{
				Client: c.name, Cycle: h.cycle, Fault: h.fault, Seconds: h.seconds, Dials: max(1, len(h.dialled)), Settled: settled,
			}})
			c.hits.recovered(h.cycle)
		case missing != "" && !h.late && v.now >= h.deadline:
			if c.sockets.err != nil {
				missing = "its connections could not be read: " + c.sockets.err.Error()
			} else if c.started == nil || !c.root().Alive() {
				missing = "it is not running"
			}
			facts = append(facts, fact{key, &event.Overdue{
				Client: c.name, Cycle: h.cycle, Fault: h.fault, Seconds: h.spent(v.now), Reason: missing,
			}})
			c.hits.overdue(h.cycle)
		}
	}
	return facts
}

// confirm says what is missing from a recovery. Once nothing is, it gives the
// settled reading as soon as there is one.
func (c *client) confirm(h *hit, v *view) (settled *event.ClientReading, missing string) {
	if h.settling == nil {
		if missing = h.missing(&c.progress, v.now); missing != "" || h.overtaken {
			return nil, missing
		}
		// The evidence may rest on an earlier look.
		h.see(c.look(v), v.now)
		if missing = h.missing(&c.progress, v.now); missing != "" {
			return nil, missing
		}
		h.settling = &settling{confirmed: v.now}
		c.scraper.ask()
	}
	if h.settling.awaitsPool(h, v.now) || c.scraper.busy() && v.now-h.settling.confirmed < settleSeconds {
		return nil, ""
	}
	if settled = h.settling.offer(c.measure(v), v.now); settled != nil {
		c.readJVM(settled)
		c.complete(settled, v.now)
		settled.Connections = c.sockets.connections()
	}
	return settled, ""
}
