package judge

import (
	"fmt"
	"math"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// latency is the record of a client's p99, in milliseconds.
type latency struct {
	track
	all trend.Sample
	// reported says that the load has given a p99, if only in the warm-up.
	reported bool
}

func (l *latency) add(p99 *float64, s *slot) {
	// A window without calls has no latency, which drivers print as 0.
	if p99 == nil || !(*p99 > 0 && *p99 < hugeGauge) {
		return
	}
	if l.reported = true; s.place == inWarmup {
		return
	}
	l.track.add(*p99, s)
	l.all.Add(*p99)
}

func (c *client) latencyLevel() *event.Level {
	values := c.latency.all.Values()
	if len(values) == 0 {
		return nil
	}
	level := &event.Level{Median: trend.Median(values)}
	level.Low, level.High = trend.MedianBounds(values)
	if e, ok := c.latency.ends(c.run, asRecorded); ok {
		level.Before, level.After = e.before, e.after
	}
	return level
}

// slowing fails a client whose p99 ends above its limit, and says whether it
// crept there or changed regime.
func slowing(c *client, v view) []event.Finding {
	factor := c.plan.Limits.LatencyFactor
	e, ok := c.latency.ends(c.run, v)
	limit := factor * e.before
	if !ok || factor == 0 || v == asHeld || len(c.latency.closing) == 0 || e.after <= limit {
		return nil
	}
	f := c.finding(event.Latency, "p99 latency rose from %sms to %sms, more than %gx the baseline", number(e.before), number(e.after), factor)
	f.Limit = &limit
	if !apart(e.closing, e.opening, math.Sqrt(factor)) && !apartBarOne(e.closing, e.opening, factor*factor) {
		f.Message += ", but it varies too much to tell that from chance"
		return []event.Finding{suspect(f)}
	}

	// Latency's noise is in proportion to its level.
	var logs []trend.Point
	for _, p := range c.latency.course.Points() {
		p.Y = math.Log(p.Y)
		logs = append(logs, p)
	}
	switch change := trend.FindChange(logs); {
	case !change.Clear:
	case change.Sudden:
		at := moment{change.At.Seconds, change.At.Cycle}
		f = c.since(f, at)
		f.Shape = event.ShapeStep
		f.Message += ": a change of regime at " + c.when(at)
	default:
		f.Shape = event.ShapeSustained
		f.Message += ": it has been slowing steadily"
	}
	if lag, busy := c.machineSlowed(e, limit, v); busy {
		f.Message += fmt.Sprintf("; the machine may be the cause, as its own lag was %sms and then %sms", number(lag.before), number(lag.after))
		f = suspect(f)
	}
	return []event.Finding{f}
}

const (
	// wakeUps is how often one call waits for a processor: in the server, and in the client's reader and caller.
	wakeUps = 3
	// lagGrain is the milliseconds by which the lag of an idle machine varies.
	lagGrain = 1
	// steadyMedian is the factor within which a p50 has not moved.
	steadyMedian = 1.5
)

// machineSlowed reports whether waiting for a processor accounts for a breach.
// Such waits stretch the tail, where a slower server moves the median as well.
func (c *client) machineSlowed(p99 ends, limit float64, v view) (ends, bool) {
	lag, ok := c.family.lag.ends(c.run, v)
	if !ok || c.plan.Schedule.Readings == 1 {
		return lag, false
	}
	median, known := c.family.median.ends(c.run, v)
	// On a machine that is busy throughout, luck decides whether a window's p99 is a call that waited.
	if known && lag.after > 2*lagGrain && p99.after-limit <= lag.after/2 && median.after <= steadyMedian*median.before {
		return lag, true
	}
	// There, too, a large rise of the lag may be a small share of it.
	rise := lag.after - lag.before
	explained := min(limit+wakeUps*rise, (limit+wakeUps*lagGrain)*lag.after/lag.before)
	return lag, rise >= lagGrain && p99.after <= explained && (!known || median.after-median.before <= rise/2)
}
