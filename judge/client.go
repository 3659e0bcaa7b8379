package judge

import (
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// moment is when something happened: an elapsed time on the client's host, and
// the number of faults so far.
type moment struct {
	seconds float64
	cycle   int
}

// client is the evidence about one client.
type client struct {
	*run
	spec event.Client

	life     life
	warmup   warmup
	recovery recovery
	progress progress
	holdings holdings

	// totals is what the whole process tree holds.
	totals                 usage
	processes, connections track
	latency                latency
	jvm                    jvm
	gauges                 gauges
	// members serves the limits per process under the endurance gates, and
	// family under the drift gate.
	members members
	family  family
}

func newClient(r *run, spec event.Client) *client {
	return &client{run: r, spec: spec}
}

// place says what a reading is evidence of.
type place uint8

const (
	inWarmup place = iota
	inBaseline
	// inCourse is a settled reading during the cycles.
	inCourse
	inCooldown
	inFinal
	// inSteady is a reading after a drift run's warm-up.
	inSteady
)

// slot tells a track where a value belongs.
type slot struct {
	place place
	// point lacks its Y.
	point trend.Point
	// keep is how many values the opening and the closing stretch hold.
	keep int
	// recovery is set for the settled reading that follows one.
	recovery *event.Recovery
}

// longestStretch bounds a stretch that the judge sizes itself.
const longestStretch = 31

func (c *client) slot(where place, at moment) *slot {
	x := at.seconds
	switch {
	case c.faulted() && c.imported():
		x = float64(at.cycle)
	case c.faulted():
		x = float64(c.recovery.count)
	}
	return &slot{
		place: where,
		point: trend.Point{X: x, Seconds: at.seconds, Cycle: at.cycle},
		keep:  max(longestStretch, c.plan.Schedule.Readings),
	}
}

// placeOf splits a drift run by time and not by phase, so that a replay can
// change the warm-up.
func (c *client) placeOf(at moment, phase event.PhaseName) place {
	if c.drifting() {
		if at.seconds-c.life.started < c.plan.Schedule.WarmupSeconds {
			return inWarmup
		}
		return inSteady
	}
	switch phase {
	case event.PhaseBaseline:
		return inBaseline
	case event.PhaseCycling:
		return inCourse
	case event.PhaseCooldown:
		return inCooldown
	case event.PhaseFinal:
		return inFinal
	case event.PhaseSteady:
		return inSteady
	default:
		return inWarmup
	}
}

func (c *client) read(r *event.ClientReading, at moment, phase event.PhaseName) {
	s := c.slot(c.placeOf(at, phase), at)
	c.life.read(r, at, s.place)
	if r.Gone {
		return
	}
	if s.place == inWarmup {
		c.warmup.read(r, at.seconds)
	}
	c.progress.read(r, at, s.place, c.recovery.silenced > 0)
	c.latency.add(r.P99Ms, s)
	if c.drifting() {
		c.family.read(r, s, c.run)
	} else {
		c.members.read(r, s)
	}
	// On a busy machine a reading may be taken after the next fault, before the
	// sampler has heard of it. A client that never came back still has its final figures.
	overtaken := s.place == inCourse && at.cycle < c.fired
	if !r.Unsettled && !overtaken || s.place == inFinal {
		c.measure(r, s)
	}
}

func (c *client) recovered(p *event.Recovery, seconds float64) {
	if c.recovery.silenced > 0 {
		c.progress.excused = true
	}
	c.recovery.confirm(p, c.plan.Limits)
	if p.Settled != nil && !p.Settled.Gone && !c.drifting() {
		s := c.slot(inCourse, moment{seconds, p.Cycle})
		s.recovery = p
		c.measure(p.Settled, s)
	}
}

func (c *client) measure(r *event.ClientReading, s *slot) {
	c.totals.add(r.Usage, s)
	if r.Processes > 0 {
		c.processes.add(float64(r.Processes), s)
	}
	if s.place == inBaseline || s.place == inFinal {
		c.connections.addCount(r.Connections, s)
	}
	c.jvm.add(r, s)
	c.gauges.add(r.Gauges, s)
}

// interrupted notes that a stage on the client's host was restarted.
func (c *client) interrupted(stage event.Stage) {
	c.progress.excused = true
	if stage == event.Faulter || stage == event.Sampler {
		c.recovery.excusedCycle = c.cycles + 1
	}
}

// resume forgets final readings that turned out not to be the last.
func (c *client) resume() {
	for _, r := range c.resources() {
		r.track.resume()
	}
	c.connections.resume()
	c.members.resume()
	c.life.counted = false
}

// recoveries counts the confirmed ones. In an import the cycles stand in for them.
func (c *client) recoveries() int {
	if c.imported() {
		return c.cycles
	}
	return c.recovery.count
}
