package judge

import (
	"fmt"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// growth is one resource's two ends and the fit of its course between them.
type growth struct {
	client *client
	resource
	ends
	fit      trend.Fit
	material float64
}

func (c *client) growthOf(r resource, e ends) growth {
	return c.growthAlong(trend.Course{Points: r.track.course.Points(), Final: slices.Min(e.closing), Cooled: !c.drifting()}, r, e)
}

func (c *client) growthAlong(course trend.Course, r resource, e ends) growth {
	scale := r.scale(c, e.before)
	return growth{client: c, resource: r, ends: e, fit: trend.Analyse(course, scale), material: scale.Material}
}

func (c *client) growths(resources []resource, v view) []growth {
	var all []growth
	for _, r := range resources {
		if e, ok := r.track.ends(c.run, v); ok {
			all = append(all, c.growthOf(r, e))
		}
	}
	return all
}

const secondsPerHour = 3600

// unit gives what rates are counted against, and the factor from a fit's rate.
func (r *run) unit() (event.Unit, float64) {
	if r.faulted() {
		return event.PerRecovery, 1
	}
	return event.PerHour, secondsPerHour
}

// trendFigures gives every resource's rate, and the smallest leak that the run
// could have seen in it.
func (c *client) trendFigures() []event.Trend {
	if c.plan.Gate == event.Allowances {
		return nil
	}
	per, factor := c.unit()
	watched := c.trendResources()
	var all []event.Trend
	for _, g := range c.growths(c.resources(), asRecorded) {
		if g.class == jvmSurvived || g.fit.Span == 0 {
			continue
		}
		t := event.Trend{Kind: g.kind, Shape: g.fit.Shape, Per: per, Rate: factor * g.fit.Rate, Low: factor * g.fit.Low, High: factor * g.fit.High}
		if g.kind == event.Descriptors && t.Shape == event.ShapeFlat && g.track.swings.Sawtooth() {
			t.Shape = event.ShapeReleased
		}
		limit, _, limited := g.allowance(c.run, g.before)
		judged := slices.ContainsFunc(watched, func(r resource) bool { return r.kind == g.kind })
		if g.class == jvmHeld && !c.jvm.sifted() {
			judged = false
		}
		if least := g.fit.Detectable; judged && least > 0 && (!limited || least*g.fit.Span <= limit-g.before) {
			t.Detectable = new(factor * least)
		}
		all = append(all, t)
	}
	return all
}

// pace sets a finding's rate, and gives it in words such as
// "1.00 descriptors per recovery (0.98 to 1.02)".
func (g growth) pace(f *event.Finding, noun string) string {
	c := g.client
	per, factor := c.unit()
	value, low, high := factor*g.fit.Rate, factor*g.fit.Low, factor*g.fit.High
	f.Low, f.High = &low, &high
	unit := ""
	if g.isMemory() {
		unit = "kB"
	}
	words := fmt.Sprintf("%s%s%s per %s (%s to %s)", rate(value), unit, noun, per, rate(low), rate(high))
	if c.faulted() {
		f.PerRecovery = &value
		return words
	}
	f.PerHour = &value
	if calls := c.progress.published.total; calls > 0 {
		f.PerCall = new(g.fit.Rate * c.progress.watched / float64(calls))
		words += fmt.Sprintf(" or %s%s per call", rate(*f.PerCall), unit)
	}
	return words
}

// cause sets what the growth follows, and gives that as the end of a sentence.
func (g growth) cause(f *event.Finding, changes ledger) string {
	c := g.client
	if f.Follows == followsTime {
		return ", following time and not the faults"
	}
	if kinds := c.plan.Faults.Kinds; len(kinds) == 1 && c.faulted() && !c.imported() {
		f.Fault = kinds[0]
	}
	var names []string
	for _, fault := range changes.culprits() {
		names = append(names, string(fault))
	}
	if len(names) == 0 {
		return ""
	}
	f.Fault = event.FaultKind(names[0])
	return ", only after " + list(names)
}

// addCourse says how a resource that is past its limit got there. The breach is
// the limit in words.
func (g growth) addCourse(f *event.Finding, breach string) {
	if g.fit.Span == 0 {
		return
	}
	shape, from := g.fit.Shape, g.fit.Since
	// The run ended on top of a pile, which no trend describes.
	if g.kind == event.Descriptors && shape != event.ShapeSustained && g.track.swings.Sawtooth() {
		f.Message += ", and they pile up until a collector closes them"
		f.Message += g.cause(f, g.track.blame.gross)
		return
	}
	// The limit has shown that the growth is real, so a weaker test may name it.
	if change := trend.FindChange(g.track.course.Points()); change.Clear && change.Sudden && shape != event.ShapeSustained {
		shape, from = event.ShapeStep, change.At
	} else if change.Clear && !change.Sudden && (g.fit.Detectable == 0 || g.fit.Doubtful || shape == event.ShapeFlat) {
		shape = event.ShapeSustained
	}
	at := moment{from.Seconds, from.Cycle}
	*f = g.client.since(*f, at)
	switch shape {
	case event.ShapeSustained:
		f.Follows = g.follows()
		if c := g.client; c.faulted() && g.role == "" && !g.isMemory() {
			f.Message = fmt.Sprintf("%s leaks %s, %s, %s", c.spec.Name, g.pace(f, " "+g.noun), g.levels(), breach)
		} else {
			f.Message += ", a steady leak of " + g.pace(f, "")
		}
		f.Message += g.cause(f, g.track.blame.net())
	case event.ShapeStep:
		f.Message += ", in a step at " + g.client.when(at)
	case event.ShapeWarmup, event.ShapePlateau:
		f.Message += ", and then levelled off"
	default:
		return
	}
	f.Shape = shape
}

func (g growth) levels() string {
	return fmt.Sprintf("from %s to %s", g.value(g.before), g.value(g.after))
}

// addDetail says what was leaked.
func (g growth) addDetail(f *event.Finding, now []event.Holding) {
	switch g.class {
	case plain:
		f.Detail = g.client.holdings.gained(g.kind, now)
	case jvmHeld, jvmSurvived:
		// An inventory would count the heap's garbage too.
		if e, ok := g.client.jvm.survived.ends(g.client.run, asRecorded); ok && e.after > e.before {
			f.Detail = size(e.after-e.before) + " more live heap"
		}
	}
	f.Message += because(f.Detail)
	if g.process != "" && f.Detail != "" {
		f.Detail += " in " + g.process
	} else if g.process != "" {
		f.Detail = "in " + g.process
	}
}

// survivedJump is growth of a JVM's live heap, in kB, that is reported whatever
// its shape. A large heap is collected so seldom that a leak shows as a few steps.
const survivedJump = 8 * 1024

// trendResources lists what the gate watches for growth inside the limits.
func (c *client) trendResources() []resource {
	if c.drifting() {
		return c.driftTrendResources()
	}
	return c.resources()
}

// trends reports growth that goes on to the end, inside the allowance too.
func trends(c *client, v view) []event.Finding {
	// No trend can end the run yet, and this is asked after every cycle.
	if v == asHeld && !c.matured() {
		return nil
	}
	var found []event.Finding
	for _, g := range c.growths(c.trendResources(), v) {
		sustained := g.fit.Shape == event.ShapeSustained
		jumped := g.class == jvmSurvived && g.fit.Late >= max(survivedJump, g.before/2)
		if !sustained && !g.fit.Doubtful && !jumped {
			continue
		}
		f := g.leak(sustained && !g.isMemory())
		// A JVM's two figures are one resource, and the live heap says more.
		if n := len(found); n > 0 && g.class == jvmSurvived && found[n-1].Kind == event.Memory {
			found = found[:n-1]
		}
		found = append(found, f)
	}
	return found
}

// leak is the finding for a trend. Memory is never certain, because a heap
// that is filling looks the same.
func (g growth) leak(certain bool) event.Finding {
	c := g.client
	f := c.since(c.finding(g.kind, ""), moment{g.fit.Since.Seconds, g.fit.Since.Cycle})
	f.Shape, f.Follows, f.Process = g.fit.Shape, g.follows(), g.role
	levels := g.levels()
	switch {
	case certain && g.class == plain:
		f.Message += "leaks " + g.pace(&f, " "+g.noun) + ", " + levels
	case g.fit.Shape == event.ShapeSustained:
		f.Message += g.subject() + " keeps growing by " + g.pace(&f, "") + ", " + levels
	default:
		f.Message += g.subject() + " grew by " + g.pace(&f, "") + ", " + levels + ", and a longer run would tell whether that lasts"
	}
	if g.fit.Shape == event.ShapeSustained {
		f.Message += g.cause(&f, g.track.blame.net())
	}
	g.addDetail(&f, c.holdings.latest)
	if !certain {
		f = suspect(f)
	}
	return g.excuse(f)
}

// collected reports descriptors that only a garbage collector closes. They are
// gone by the end, but a larger heap collects less often and runs out of them.
func collected(c *client, v view) []event.Finding {
	r := c.totals.descriptorsHeld()
	swings := &r.track.swings
	e, ok := r.track.ends(c.run, v)
	if !ok || !swings.Sawtooth() {
		return nil
	}
	g := c.growthOf(r, e)
	f := suspect(c.finding(r.kind, "lets descriptors pile up until a collector closes them: up to %s at once, %s",
		number(swings.Tallest), plural(swings.Piles, "time", "times")))
	f.Shape = event.ShapeReleased
	if n := c.recoveries(); n > 0 {
		// Each fall hides a rise.
		f.PerRecovery = new(swings.Gained / float64(n) * float64(swings.Rises+swings.Piles) / float64(swings.Rises))
		f.Message += fmt.Sprintf(", about %s per recovery", rate(*f.PerRecovery))
	}
	f.Message += g.cause(&f, r.track.blame.gross)
	g.addDetail(&f, c.holdings.fullest)
	return []event.Finding{f}
}
