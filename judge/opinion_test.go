package judge_test

import (
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

// untilDoomed cycles as a fast run does, and reports whether it ended early.
func (s *script) untilDoomed() bool {
	for s.cycle < s.plan.Schedule.Cycles {
		if s.cycles(1); s.Opinion(event.AskDoomed) {
			return true
		}
	}
	return false
}

func fast(alter alteration) *script {
	plan := endurancePlan()
	plan.Schedule.Fast, plan.Schedule.Cycles = true, 240
	s := begin(plan, alter)
	s.baseline()
	return s
}

func TestTheWarmupEndsOnceFiguresHoldStill(t *testing.T) {
	s := begin(endurancePlan(), func(s *script, r *event.ClientReading) {
		*r.Threads += int64(min(s.now, 5))
		*r.Descriptors += int64(4*s.now) % 2
	})
	for !s.Opinion(event.AskSettled) && s.now < 60 {
		s.read(event.PhaseWarmup, 1, 0.25)
	}
	if s.now != 7 {
		t.Errorf("settled after %vs, want 2s after the last new thread", s.now)
	}
}

func TestALeakEndsTheRunEarly(t *testing.T) {
	s := fast(leakEvery(1))
	if !s.untilDoomed() || s.cycle > 20 {
		t.Fatalf("doomed at cycle %d", s.cycle)
	}
	s.read(event.PhaseCooldown, 1, 1)
	if s.Opinion(event.AskClear) {
		t.Error("the cool-down was cut short")
	}
	if s.coolDown(); !s.Opinion(event.AskDoomed) {
		t.Error("not doomed after the cool-down")
	}
	expect(t, s.decide(), "failed descriptors allowance")
}

func TestAFillingPoolDoesNotEndTheRun(t *testing.T) {
	s := fast(func(s *script, r *event.ClientReading) { *r.Threads += int64(min(s.cycle/4, 15)) })
	if s.untilDoomed() {
		t.Fatalf("doomed at cycle %d", s.cycle)
	}
	if s.read(event.PhaseCooldown, 1, 1); !s.Opinion(event.AskClear) {
		t.Error("a clean client must wait out the cool-down")
	}
	expect(t, s.finish())
}

func TestReleasedGrowthResumesTheCycles(t *testing.T) {
	var calm, coolDowns int
	s := fast(func(s *script, r *event.ClientReading) {
		if s.phase == event.PhaseFinal {
			calm = s.cycle
		}
		*r.Descriptors += int64(s.cycle - calm)
	})
	for s.untilDoomed() {
		coolDowns++
		if s.coolDown(); s.Opinion(event.AskDoomed) {
			t.Fatal("doomed by growth that was released")
		}
	}
	if coolDowns != 2 {
		t.Errorf("%d early cool-downs, want 2", coolDowns)
	}
	expect(t, s.finish())
}

func TestARunThatEndedEarlyNeverPasses(t *testing.T) {
	s := fast(nil)
	s.cycles(20)
	if v := s.finish(); v.Outcome != event.Incomplete {
		t.Errorf("got %s", v.Outcome)
	}
}

func TestADeadClientIsDoomed(t *testing.T) {
	s := fast(nil)
	if s.emit(&event.Exited{Client: name}); !s.Opinion(event.AskDoomed) {
		t.Error("not doomed")
	}
}

func TestACoolDownDoesNotTurnAFillingPoolIntoAnEarlyFailure(t *testing.T) {
	var calm int
	s := fast(func(s *script, r *event.ClientReading) {
		if s.phase == event.PhaseFinal {
			calm = s.cycle
		}
		*r.Threads += int64(s.cycle - calm)
		*r.Descriptors += int64(min(s.cycle/2, 14))
	})
	s.plan.Limits.Strict = true
	for s.untilDoomed() {
		if s.coolDown(); s.Opinion(event.AskDoomed) {
			t.Fatalf("doomed at cycle %d: %+v", s.cycle, s.Verdict().Findings)
		}
	}
	expect(t, s.finish())
}

func TestALargeLeakRunsLongEnoughToBeExplained(t *testing.T) {
	s := fast(func(s *script, r *event.ClientReading) { *r.Descriptors += int64(30 * ((s.cycle + 1) / 5)) })
	s.plan.Faults.Kinds = event.NetworkFaults
	if !s.untilDoomed() {
		t.Fatal("not doomed")
	}
	v := s.finish()
	expect(t, v, "failed descriptors allowance")
	says(t, v.Findings[0], "only after handshake")
}

func TestAGaugeEndsALongRunAtItsMiddle(t *testing.T) {
	s := fast(func(s *script, r *event.ClientReading) { r.Gauges = map[string]float64{"goroutines": float64(s.cycle)} })
	s.plan.Schedule.Cycles = 1000
	if !s.untilDoomed() || s.cycle != 500 {
		t.Fatalf("doomed at cycle %d", s.cycle)
	}
}

func TestOneLowReadingDoesNotEndTheCoolDown(t *testing.T) {
	dip := false
	s := fast(func(s *script, r *event.ClientReading) {
		if !dip {
			*r.Threads += int64(s.cycle)
		}
	})
	s.cycles(30)
	dip = true
	if s.read(event.PhaseCooldown, 1, 1); s.Opinion(event.AskClear) {
		t.Error("clear after one reading")
	}
	if s.read(event.PhaseCooldown, 2, 1); !s.Opinion(event.AskClear) {
		t.Error("not clear after three")
	}
}

func TestACoolDownWaitsForASlowCountersFirstMove(t *testing.T) {
	s := begin(endurancePlan(), func(s *script, r *event.ClientReading) {
		r.Published, r.Consumed = new(int64(s.now/20)), nil
	})
	s.read(event.PhaseBaseline, 3, 0.1)
	s.cycles(1)
	s.read(event.PhaseCooldown, 1, 0.1)
	if s.Opinion(event.AskClear) {
		t.Fatal("the cool-down may end before the counter has moved")
	}
	s.read(event.PhaseCooldown, 20, 1)
	if !s.Opinion(event.AskClear) {
		t.Error("the cool-down must go on after the counter has moved")
	}
	s.read(event.PhaseFinal, 3, 0.1)
	expect(t, s.decide())
}
