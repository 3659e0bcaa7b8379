package conductor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
)

const (
	// buildLimit is how long the loads' builds may take.
	buildLimit = time.Hour
	// foldLimit allows for a restarted stage reading a long run again.
	foldLimit = 5 * time.Minute
)

// walk goes from the first command to the written reports.
func (w *walker) walk(ctx context.Context) (*event.Verdict, error) {
	soak := w.endure
	if w.plan.Gate == event.Drift {
		soak = w.drift
	}
	for _, step := range []func(context.Context) error{w.start, soak, w.stop} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if err := w.call(ctx, &event.Decide{}, event.Judge, foldLimit); err != nil {
		return nil, err
	}
	verdict, err := latest[*event.Verdict](w)
	if err != nil {
		return nil, err
	}
	// From here a stop is too late: it would leave some of the reports and not others.
	return verdict, w.call(context.WithoutCancel(ctx), &event.Report{}, event.Reporter, foldLimit)
}

func (w *walker) start(ctx context.Context) error {
	if err := w.enter(ctx, event.PhaseStarting, false); err != nil {
		return err
	}
	if err := w.call(ctx, &event.Arm{}, event.Faulter, answerLimit); err != nil {
		return err
	}
	limit := event.Duration(w.plan.Schedule.StartupSeconds) + windUp + answerLimit
	if slices.ContainsFunc(w.plan.Clients, func(c event.Client) bool { return len(c.Build) > 0 || c.Host != "" }) {
		limit += buildLimit
	}
	return w.call(ctx, &event.Launch{}, event.Launcher, limit)
}

func (w *walker) stop(ctx context.Context) error {
	if err := w.enter(ctx, event.PhaseStopping, false); err != nil {
		return err
	}
	return w.call(ctx, &event.Stop{}, event.Launcher, windUp)
}

// abort ends a run that will have no verdict, as far as what broke allows.
func (w *walker) abort(ctx context.Context, cause error) {
	// Without the bus no stage can be told, and release stops the loads.
	if errors.Is(cause, bus.ErrLost) {
		return
	}
	stopping, cancel := context.WithTimeout(ctx, windUp)
	defer cancel()
	w.debts, w.readEvery = debts{}, 0
	if w.publish(stopping, &event.Abort{Reason: cause.Error()}) != nil {
		return
	}
	// A launcher that is beyond restarting will not answer, and release does its work.
	if !w.crew.gaveUp(event.Launcher) {
		_ = w.stop(stopping)
	}
	_ = w.end(ctx, event.Incomplete)
}

// end publishes the last event and waits until it is in the log.
func (w *walker) end(ctx context.Context, outcome event.Outcome) error {
	ctx, cancel := context.WithTimeout(ctx, windUp)
	defer cancel()
	// With the stages gone first, none can be restarted after the end.
	w.crew.dismiss()
	if err := w.publish(ctx, &event.End{Outcome: outcome}); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return errors.New("the run's last event did not come back from the bus")
		case _, open := <-w.events:
			if !open {
				return w.failure()
			}
		}
	}
}
