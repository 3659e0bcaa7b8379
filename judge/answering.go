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
