package judge

import (
	"github.com/soakctl/soakctl/bus/event"
)

// progress is the evidence that a client's load kept working.
type progress struct {
	published, consumed, failed counter
	// watched is the time over which standing still is the client's own doing.
	// It leaves out blackholes and the harness's restarts.
	watched float64
	// excused leaves the time up to the next reading out of watched.
	excused bool
	last    float64
	begun   bool
	// samples is the load's count of sample lines, and fresh the number of
	// readings that brought a new one.
	samples int64
	fresh   int
	hangs   hangs
}

// counter follows one cumulative counter.
type counter struct {
	value int64
	// total is its growth, over any number of resets.
	total           int64
	readings, moves int
	// movedAt is the watched time of the reading that last found it changed.
	movedAt float64
	// pause is the present one. The longest that ended are kept apart, by
	// whether the load reported during them.
	pause, reported, silent pause
}

// pause is a stretch in which a counter stood still. Its length runs between
// readings that show the same value, so the true one is never shorter.
type pause struct {
	from    moment
	seconds float64
	value   int64
	// samples counts the readings in which a new sample line repeated the value.
	samples int
}

func (p *progress) read(r *event.ClientReading, at moment, where place, silenced bool) {
	if where == inWarmup {
		return
	}
	if p.begun && !p.excused && !silenced {
		p.watched += max(0, at.seconds-p.last)
	}
	p.last, p.begun, p.excused = at.seconds, true, false
	// An import has no count of lines, and each of its rows is taken as new.
	fresh := r.Samples != p.samples || r.Samples == 0
	if p.samples = r.Samples; fresh {
		p.fresh++
	}
	waiting := p.consumed.pause
	p.published.read(r.Published, at, p.watched, fresh)
	p.consumed.read(r.Consumed, at, p.watched, fresh)
	p.failed.read(r.Failed, at, p.watched, fresh)
	if p.consumed.pause.value != waiting.value {
		p.hangs.resume(waiting, p.failed.total)
	}
}

func (k *counter) read(value *int64, at moment, watched float64, fresh bool) {
	if value == nil {
		return
	}
	k.readings++
	if k.readings > 1 && *value == k.value {
		k.pause.seconds = watched - k.movedAt
		if fresh {
			k.pause.samples++
		}
		return
	}
	if k.readings > 1 {
		k.moves++
		k.total += *value
		if *value > k.value {
			k.total -= k.value
		}
	}
	longest := &k.silent
	if k.pause.samples > 0 {
		longest = &k.reported
	}
	if k.pause.seconds > longest.seconds {
		*longest = k.pause
	}
	k.value, k.movedAt, k.pause = *value, watched, pause{from: at, value: *value}
}

const (
	// A pause is out of character once it is unusual times the load's own rhythm.
	unusual = 3
	// shortestStop is the least pause at the end of a run that counts as a stop
	// for good. Silence must last twice that, as a busy machine causes it too.
	shortestStop = 3.0
)

// stopped reports whether the present pause is one that the load is not coming out of.
func (k *counter) stopped(stallSeconds, samplePeriod float64) bool {
	if k.pause.samples == 0 && k.pause.seconds < unusual*samplePeriod {
		return false
	}
	least := shortestStop
	if k.pause.samples == 0 {
		least *= 2
	}
	rhythm := max(k.reported.seconds, k.silent.seconds, k.movedAt/float64(max(1, k.moves)))
	return k.pause.seconds > 0 && k.pause.seconds >= min(stallSeconds, max(least, unusual*rhythm))
}

// moving fails a client whose counter never moved, stopped for good, or stood
// still for too long. A client that prints no counters is idle, not stalled.
func moving(c *client, v view) []event.Finding {
	if c.out() {
		return nil
	}
	p := &c.progress
	if c.concluded(v) && c.life.readings > 1 && c.spec.Samples && !c.drifting() && !c.life.counted {
		return []event.Finding{c.finding(event.Progress, "showed no counters at the end, so nothing proves that it was working")}
	}
	published := "published"
	if c.drifting() {
		published = "call"
	}
	found := c.stall(&p.published, published, v)
	// Good replies stop when every call fails, and errors is then the cause to name.
	if !c.drifting() || len(found) == 0 && len(errorRate(c, v)) == 0 {
		found = append(found, c.stall(&p.consumed, "consumed", v)...)
	}
	if len(found) == 0 && c.concluded(v) && c.spec.Samples && c.life.steady > 1 && max(p.published.readings, p.consumed.readings) < 2 {
		return []event.Finding{c.finding(event.Progress, "showed no counters after the warm-up, so nothing proves that it was working")}
	}
	return found
}

func (c *client) stall(k *counter, name string, v view) []event.Finding {
	if k.readings < 2 {
		return nil
	}
	p, limit := &c.progress, c.plan.Limits.StallSeconds
	// The period is taken up to the counter's last move, so that a load that
	// falls silent does not stretch its own allowance.
	period := k.movedAt / float64(max(1, p.fresh-k.pause.samples-1))
	// Before the end, a short pause may be a recovery that is under way.
	ended := c.concluded(v) || v == asLatest
	stopped := k.stopped(limit, period) && (ended || k.pause.seconds >= limit)

	longest := k.reported
	if k.silent.seconds > max(longest.seconds, unusual*period) {
		longest = k.silent
	}
	var f event.Finding
	switch {
	case k.moves == 0 && (stopped || ended):
		longest = k.pause
		f = c.finding(event.Progress, "made no progress: its %s counter stayed at %d for the whole run (%s)", name, k.value, span(longest.seconds))
	case stopped:
		longest = k.pause
		f = c.finding(event.Progress, "stalled: its %s counter stopped at %d from %s and never moved again (%s)",
			name, k.value, c.when(longest.from), span(longest.seconds))
	case longest.seconds > 0 && longest.seconds >= limit:
		f = c.finding(event.Progress, "stalled: its %s counter stood at %d for %s from %s, and %s is allowed",
			name, longest.value, span(longest.seconds), c.when(longest.from), span(limit))
		f.Limit = &limit
	default:
		return nil
	}
	return []event.Finding{c.since(f, longest.from)}
}

// errorRate fails a client when too many of its calls after the warm-up failed.
func errorRate(c *client, v view) []event.Finding {
	limit, failed := c.plan.Limits.ErrorRate, c.progress.failed.total
	calls := max(c.progress.published.total, c.progress.consumed.total+failed, failed)
	if v == asHeld || failed <= 0 || float64(failed) <= limit*float64(calls) {
		return nil
	}
	f := c.finding(event.Errors, "had %d of %d calls fail (%s%%), more than the %s%% allowed",
		failed, calls, number(100*float64(failed)/float64(calls)), number(100*limit))
	f.Limit = &limit
	return []event.Finding{f}
}
