package conductor

import (
	"context"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// drift is the schedule of the drift gate: a reading every period from the
// start of the last client to the end of the duration.
func (w *walker) drift(ctx context.Context) error {
	schedule := w.plan.Schedule
	start, period := w.clients.lastStart, max(event.Duration(schedule.SampleSeconds), closestReadings)
	warm, end := start.Add(event.Duration(schedule.WarmupSeconds)), start.Add(event.Duration(schedule.DurationSeconds))
	if err := w.enter(ctx, event.PhaseWarmup, false); err != nil {
		return err
	}
	for at := start.Add(period); ; at = at.Add(period) {
		last := !at.Before(end)
		if last {
			// A load that was told the same duration is about to exit.
			at = end.Add(-min(period/4, 250*time.Millisecond))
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
