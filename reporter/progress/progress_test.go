package progress

import (
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

type step struct {
	at      float64
	payload event.Payload
	// want is the figures two seconds later.
	want string
}

func TestFigures(t *testing.T) {
	schedule := event.Schedule{Cycles: 10, CycleSeconds: 10, WarmupSeconds: 20, CooldownSeconds: 30, Readings: 3, ReadingGapSeconds: 5, DurationSeconds: 60}
	fast := schedule
	fast.Fast = true
	for name, steps := range map[string][]step{
		"fixed": {
			{0, &event.Plan{Schedule: schedule}, "starting"},
			{5, &event.Phase{Name: event.PhaseWarmup}, "warmup, 2m48s left"},
			{35, &event.Phase{Name: event.PhaseCycling}, "cycling, cycle 0/10, 2m20s left"},
			{35, &event.Fault{Cycle: 1}, "cycling, cycle 1/10, 2m18s left"},
			{100, &event.Close{Cycle: 1}, "cycling, cycle 1/10, 2m10s left"},
			{135, &event.Phase{Name: event.PhaseCooldown}, "cooldown, cycle 1/10, 38s left"},
			{140, &event.Abort{}, "cooldown, cycle 1/10"},
		},
		"fast": {
			{0, &event.Plan{Schedule: fast}, "starting"},
			{0, &event.Phase{Name: event.PhaseCycling}, "cycling, cycle 0/10"},
			{0, &event.Fault{Cycle: 1}, "cycling, cycle 1/10"},
			{1, &event.Fault{Cycle: 2}, "cycling, cycle 2/10, about 48s left"},
		},
		"drift": {
			{0, &event.Plan{Schedule: schedule, Gate: event.Drift}, "starting"},
			{8, &event.Started{}, "starting"},
			{28, &event.Phase{Name: event.PhaseSteady}, "steady, 38s left"},
		},
	} {
		var tracker Tracker
		for _, s := range steps {
			tracker.Add(event.Event{Elapsed: s.at, Data: s.payload})
			if got := tracker.Figures(2).String(); got != s.want {
				t.Errorf("%s at %v: got %q, want %q", name, s.at, got, s.want)
			}
		}
	}
}

func TestAnAgentsClockHasAnotherOrigin(t *testing.T) {
	var tracker Tracker
	for _, c := range []struct {
		source        event.Source
		elapsed, want float64
	}{
		{"conductor", 10, 10},
		{"sampler@far", 5000, 10},
		{"sampler@far", 5003, 13},
		{"conductor", 20, 20},
		{"sampler@far", 1, 20},
		{"sampler@far", 2, 21},
	} {
		if tracker.Add(event.Event{Source: c.source, Elapsed: c.elapsed}); tracker.Now() != c.want {
			t.Errorf("%v: the clock reads %v", c, tracker.Now())
		}
	}
}
