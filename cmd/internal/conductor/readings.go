package conductor

import (
	"context"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// answerLimit is how long a stage has for work that should take a moment.
	answerLimit = 30 * time.Second
	// quickReadings is the period of the readings with which a fast run feels its way.
	quickReadings = 250 * time.Millisecond
	// closestReadings stands in for a period of zero.
	closestReadings = 20 * time.Millisecond
)

// enter starts a phase, with readings at the plan's period or with none.
func (w *walker) enter(ctx context.Context, phase event.PhaseName, periodic bool) error {
	w.phase, w.readEvery = phase, 0
	if periodic {
		w.readEvery = max(event.Duration(w.plan.Schedule.SampleSeconds), closestReadings)
		w.nextRead = time.Now().Add(w.readEvery)
	}
	return w.publish(ctx, &event.Phase{Name: phase})
}

// readDue is when the next periodic reading is taken. A reading is worth more
// with the clients settled, so it waits up to half a period for that.
func (w *walker) readDue() time.Time {
	switch {
	case w.readEvery == 0:
		return forever
	case w.nextRead.Before(w.awake):
		return w.awake
	case w.faulting || !w.clients.allBack():
		return w.nextRead.Add(w.readEvery / 2)
	default:
		return w.nextRead
	}
}

func (w *walker) readIfDue(ctx context.Context) error {
	if time.Now().Before(w.readDue()) {
		return nil
	}
	// Keep to the grid, and skip the places on it that have already passed.
	w.nextRead = w.nextRead.Add((time.Since(w.nextRead)/w.readEvery + 1) * w.readEvery)
	return w.send(ctx, &event.Read{Phase: w.phase, Cycle: w.cycle}, event.Sampler, answerLimit)
}

// read takes one reading now.
func (w *walker) read(ctx context.Context, inventory bool) error {
	if err := w.until(ctx, forever, func() bool { return time.Now().After(w.awake) }); err != nil {
		return err
	}
	return w.call(ctx, &event.Read{Phase: w.phase, Cycle: w.cycle, Inventory: inventory}, event.Sampler, answerLimit)
}

// measure takes the baseline or the final readings.
func (w *walker) measure(ctx context.Context, phase event.PhaseName) error {
	if err := w.enter(ctx, phase, false); err != nil {
		return err
	}
	for left := w.plan.Schedule.Readings; ; left-- {
		if err := w.count(ctx); err != nil {
			return err
		}
		if err := w.regroup(ctx); err != nil {
			return err
		}
		if err := w.read(ctx, left <= 1); err != nil || left <= 1 {
			return err
		}
		if err := w.sleep(ctx, event.Duration(w.plan.Schedule.ReadingGapSeconds)); err != nil {
			return err
		}
	}
}

// rest lets a calm phase pass. A fast run ends it once the judge says yes to the question.
func (w *walker) rest(ctx context.Context, phase event.PhaseName, seconds float64, question event.Question) error {
	fast := w.plan.Schedule.Fast
	if err := w.enter(ctx, phase, !fast); err != nil {
		return err
	}
	if !fast {
		return w.sleep(ctx, event.Duration(seconds))
	}
	for end := time.Now().Add(event.Duration(seconds)); time.Now().Before(end) && !w.clients.allGone(); {
		if err := w.read(ctx, false); err != nil {
			return err
		}
		if yes, err := w.ask(ctx, question); yes || err != nil {
			return err
		}
		if err := w.sleep(ctx, min(quickReadings, time.Until(end))); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) ask(ctx context.Context, question event.Question) (bool, error) {
	if err := w.call(ctx, &event.Ask{Question: question}, event.Judge, answerLimit); err != nil {
		return false, err
	}
	opinion, err := latest[*event.Opinion](w)
	return err == nil && opinion.Yes, err
}
