package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// instrument reports whether the client's first process is our own load engine.
func (c *client) instrument() bool { return len(c.spec.Activity) > 0 }

// gated lists what the drift gate judges of the processes that last.
func (c *client) gated() []resource {
	all := c.family.parent.resourcesAs(event.Parent)
	if c.instrument() {
		all = slices.DeleteFunc(all, func(r resource) bool { return !slices.Contains(c.plan.Limits.Instrument, r.kind) })
	}
	for _, l := range c.family.lines {
		if l.stable() {
			all = append(all, l.current.resourcesAs(event.Child)...)
		}
	}
	return all
}

// driftTrendResources lists what the drift gate watches for growth inside the limits.
func (c *client) driftTrendResources() []resource {
	all := slices.DeleteFunc(c.resources(), func(r resource) bool {
		if r.class == gauge {
			return c.instrument() && !slices.Contains(c.plan.Limits.Instrument, r.kind)
		}
		return r.kind != event.Processes && r.class != jvmSurvived
	})
	// One row against another is the whole of that rule.
	if c.plan.Schedule.Readings == 1 {
		return all
	}
	return append(all, slices.DeleteFunc(c.gated(), func(r resource) bool { return !r.isMemory() })...)
}

// drift compares each process's opening and closing stretch.
func drift(c *client, v view) []event.Finding {
	processes := resource{kind: event.Processes, noun: "processes", track: &c.processes}
	var found []event.Finding
	for _, r := range append(c.gated(), processes) {
		e, read := r.track.ends(c.run, v)
		limit, words, limited := r.allowance(c.run, e.before)
		if !read || !limited {
			continue
		}
		late, surged := r.track.surge(e, c.margin(r))
		var f event.Finding
		switch {
		case surged && e.after <= limit && late.after > limit && !c.passingChildren(r, late):
			e = late
			f = growth{client: c, resource: r, ends: e}.breach(limit, words+", too late in the run to tell a step from a leak")
		case e.after > limit && c.moved(r, e, 1) && !c.passingChildren(r, e):
			f = c.growthAlong(r.track.withoutDip(e), r, e).breach(limit, words)
		case r.kind == event.Threads && e.after < e.before-float64(c.plan.Limits.Threads) && c.moved(r, e, -1):
			f = c.lostThreads(r, e)
		default:
			continue
		}
		if f.Status == event.StatusFailed && f.Shape != event.ShapeSustained && c.runtimesDoing(r, e) {
			f.Message += "; its runtime may be the cause, as that takes a few when it first needs them"
			f = suspect(f)
		}
		found = append(found, f)
	}
	return found
}

// margin is the factor by which a reading is plainly above another.
func (c *client) margin(r resource) float64 {
	if r.isMemory() {
		return c.plan.Limits.MemoryFactor
	}
	return 1
}

func (c *client) lostThreads(r resource, e ends) event.Finding {
	f := c.finding(r.kind, "%s fell from %s to %s", r.subject(), number(e.before), number(e.after))
	f.Process = r.role
	if change := trend.FindChange(r.track.course.Points()); change.Sudden {
		at := moment{seconds: change.At.Seconds}
		f = c.since(f, at)
		f.Shape, f.Message = event.ShapeStep, f.Message+", in a step at "+c.when(at)
	}
	return f
}

// moved reports whether a figure's rise (1) or fall (-1) stands out from its noise.
func (c *client) moved(r resource, e ends, sign float64) bool {
	switch {
	case c.plan.Schedule.Readings == 1:
		return true
	case r.isMemory():
		return !r.track.swings.Noisy() || apart(e.closing, e.opening, 1) || apartBarOne(e.closing, e.opening, c.margin(r))
	}
	points := slices.Clone(r.track.course.Points())
	for i := range points {
		points[i].Y *= sign
	}
	return !flickers(points, sign*e.before, sign*e.after)
}

const (
	// flickerOdds is the chance below which a run of high readings is taken for growth.
	flickerOdds = 0.001
	// flickerReadings are enough to have seen how high a count flickers.
	flickerReadings = 12
)

// flickers reports whether a count that went from one level to another may only
// have been caught in the middle of a call: early in the run it was as high and
// came down again, often enough for its last readings to be high by chance.
func flickers(points []trend.Point, from, to float64) bool {
	tail := len(points)
	for tail > 0 && points[tail-1].Y > from {
		tail--
	}
	early, high := points[:min(tail, max(flickerReadings, len(points)/2))], 0
	for _, p := range early {
		if p.Y >= to {
			high++
		}
	}
	chance := float64(high+1) / float64(len(early)+2)
	return high > 0 && math.Pow(chance, float64(len(points)-tail)) > flickerOdds
}

// spareThreads is how many threads a runtime may add by itself. Go's starts one
// whenever all of its own are in the kernel at once, and never ends it.
func spareThreads(before float64) float64 { return max(3, before/3) }

// pollerDescriptors is what Go's runtime opens when it first waits for a timer,
// which in a server on stdio may be as late as its first collection.
const pollerDescriptors = 2

// runtimesDoing reports whether a change is one that the process's runtime makes by itself.
func (c *client) runtimesDoing(r resource, e ends) bool {
	fam := &c.family
	owns := func(m *member) bool { return r.track == &m.threads || r.track == &m.descriptors }
	managed := fam.managed && owns(&fam.parent) || slices.ContainsFunc(fam.lines, func(l *line) bool { return l.managed && owns(l.current) })
	switch {
	case !managed || c.plan.Schedule.Readings == 1:
		return false
	case r.kind == event.Threads:
		return math.Abs(e.after-e.before) <= spareThreads(e.before)
	default:
		return e.after-e.before == pollerDescriptors && strings.Contains(c.holdings.gained(r.kind, c.holdings.latest), "eventpoll")
	}
}

// passingChildren reports whether a higher count of processes may be nothing
// but children that come and go.
func (c *client) passingChildren(r resource, e ends) bool {
	return r.kind == event.Processes && r.track.swings.Falls > 0 && slices.Min(e.closing) <= slices.Max(e.opening)+1
}

// leastReadings is the fewest that a drift run is judged on.
const leastReadings = 4

// driftShortfall says why a drift run has too few readings of the client.
func (c *client) driftShortfall() string {
	if !c.drifting() {
		return ""
	}
	need := leastReadings
	if asked := c.plan.Schedule.Readings; asked > 0 {
		need = 2 * asked
	}
	if c.life.steady < need || c.life.readings < leastReadings {
		return fmt.Sprintf("%s has %s after the warm-up and %d in all, and the drift gate needs %d and %d: lengthen the run, shorten the warm-up or read more often",
			c.spec.Name, plural(c.life.steady, "reading", "readings"), c.life.readings, need, max(need, leastReadings))
	}
	if c.serverUnjudged() {
		return fmt.Sprintf("%s replaced its server before any lifetime had %d readings, so nothing shows that the server is clean: read more often, or churn less often",
			c.spec.Name, lifetimeReadings)
	}
	return ""
}
