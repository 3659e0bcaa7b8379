package conductor

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// drift is the schedule of the drift gate: a reading every period from the
// start of the last client to the end of the duration.
func (w *walker) drift(ctx context.Context) error {
	schedule := w.plan.Schedule
	start, period := w.clients.lastStart, driftPeriod(w.plan)
	warm, end := start.Add(event.Duration(schedule.WarmupSeconds)), start.Add(event.Duration(schedule.DurationSeconds))
	// A load that was told the same schedule reports on each period's stroke,
	// and exits on the last. Readings come just after the one and before the other.
	margin := min(period/4, 250*time.Millisecond)
	if err := w.enter(ctx, event.PhaseWarmup, false); err != nil {
		return err
	}
	for at := start.Add(period + margin); ; at = at.Add(period) {
		last := !at.Before(end.Add(-margin))
		if last {
			at = end.Add(-margin)
		} else if time.Since(at) > period/2 {
			continue
		}
		if err := w.until(ctx, at, w.clients.allGone); err != nil {
			return err
		}
		last = last || w.clients.allGone()
		opening := w.phase == event.PhaseWarmup && !time.Now().Before(warm)
		if opening {
			if err := w.enter(ctx, event.PhaseSteady, false); err != nil {
				return err
			}
		}
		if err := w.read(ctx, opening || last); err != nil || last {
			return err
		}
	}
}

const (
	// lifetimeReadings is how often a server is read before churn replaces it.
	lifetimeReadings = 10
	// driverChurn is the lifetime of a server under the --churn of cMCP's drivers.
	driverChurn = 15 * time.Second
)

// driftPeriod divides the plan's period, where a server would not live to be read often enough.
func driftPeriod(plan *event.Plan) time.Duration {
	asked := event.Duration(plan.Schedule.SampleSeconds)
	period := asked
	for _, c := range plan.Clients {
		// A value that does not parse is the load engine's to refuse.
		lifetime, _ := param.ParseDuration(c.Activity["churn"])
		if slices.Contains(c.Command, "--churn") {
			lifetime = driverChurn
		} else if restart, _ := strconv.ParseBool(c.Activity["restart"]); !restart {
			continue
		}
		if lifetime > 0 {
			period = min(period, asked/((asked*lifetimeReadings+lifetime-1)/lifetime))
		}
	}
	return max(period, closestReadings)
}
