package judge

import "github.com/soakctl/soakctl/bus/event"

const (
	// missedCalls is how many calls a pause must have room for, at the load's own pace, to be a hang.
	missedCalls = 20
	// unansweredMs is a latency at which a failed call has timed out, and was not refused.
	unansweredMs = 1000
)

// answering fails a steady load whose replies had stopped when the run ended.
// Nothing disturbs such a load, so a shorter pause counts than after a fault.
func answering(c *client, v view) []event.Finding {
	k := &c.progress.consumed
	if k.readings == 0 {
		k = &c.progress.published
	}
	if !c.concluded(v) || c.out() || k.pause.seconds == 0 {
		return nil
	}
	earlier := max(k.reported.seconds, k.silent.seconds)
	least := max(shortestStop, 2*earlier)
	if k.pause.samples == 0 {
		// A load that reports once a period is silent for one, and the last reading may precede its last report.
		least = max(2*shortestStop, 1.5*max(earlier, k.movedAt/float64(max(1, k.moves)), c.plan.Schedule.SampleSeconds)+1)
	}
	stopped := k.pause.seconds >= least && float64(k.total)*k.pause.seconds >= missedCalls*k.movedAt
	// Where calls fail at once, errors is the cause to name.
	if !stopped || len(errorRate(c, v)) > 0 && c.latency.end.Y < unansweredMs {
		return nil
	}
	f := c.finding(event.Progress, "hung: no call was answered from %s to the end (%s)", c.when(k.pause.from), span(k.pause.seconds))
	return []event.Finding{c.since(f, k.pause.from)}
}

// hangs sums up the pauses of the replies in which calls were given up on.
type hangs struct {
	count   int
	seconds float64
	first   moment
	// failed is the count of failures when the replies last moved.
	failed int64
}

// resume takes a pause that has just ended.
func (h *hangs) resume(ended pause, failed int64) {
	if ended.seconds >= shortestStop && ended.samples > 0 && failed > h.failed {
		if h.count++; h.count == 1 {
			h.first = ended.from
		}
		h.seconds += ended.seconds
	}
	h.failed = failed
}

// hanging fails a steady load whose server hung again and again, as it can in
// each lifetime under churn. Few calls fail in a hang, because few are made, so
// errorRate is applied to the time. One hang may be the machine's.
func hanging(c *client, v view) []event.Finding {
	h, watched := &c.progress.hangs, c.progress.watched
	if h.seconds <= c.plan.Limits.ErrorRate*watched || len(errorRate(c, v)) > 0 && c.latency.peak < unansweredMs {
		return nil
	}
	f := c.since(c.finding(event.Progress, "hung %s: no call was answered for %s of %s, first %s",
		plural(h.count, "time", "times"), span(h.seconds), span(watched), c.when(h.first)), h.first)
	if h.count == 1 {
		f = suspect(f)
	}
	return []event.Finding{f}
}
