// Package progress says how far a run has come. It reads the plan, phase,
// started, fault, close, abort and end events, and writes none.
package progress

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

// Tracker is a fold of a run's events. Its zero value is ready for use.
type Tracker struct {
	plan  event.Plan
	ended bool

	now     float64
	offsets map[string]float64

	phase      event.PhaseName
	phaseBegan float64
	lastStart  float64
	cycle      int
	cycleBegan float64
	// paced counts the cycles that have ended in this phase.
	paced int
}

// Figures is how far a run has come at one moment.
type Figures struct {
	Phase event.PhaseName `json:"phase"`
	// Cycle counts the faults so far. Cycles is 0 in a run without them.
	Cycle   int     `json:"cycle"`
	Cycles  int     `json:"cycles"`
	Elapsed float64 `json:"elapsed"`
	// Left is the seconds still to go. It is nil where they cannot be told.
	Left *float64 `json:"left,omitempty"`
	// Estimate says that Left is a guess, as a fast run sets its own pace.
	Estimate bool `json:"estimate,omitempty"`
	Ended    bool `json:"ended,omitempty"`
}

// Add folds in the next event.
func (t *Tracker) Add(e event.Event) {
	t.tick(e)
	switch p := e.Data.(type) {
	case *event.Plan:
		t.plan, t.phase = *p, event.PhaseStarting
	case *event.Phase:
		t.phase, t.phaseBegan, t.cycleBegan, t.paced = p.Name, t.now, t.now, -1
	case *event.Started:
		t.lastStart = t.now
	case *event.Fault:
		t.reach(p.Cycle)
	case *event.Close:
		t.reach(p.Cycle)
	case *event.Abort, *event.End:
		t.ended = true
	}
}

// tick moves the one clock of the run. An agent's clock has another origin, and
// all that is known of it is that its events came no sooner than those before them.
func (t *Tracker) tick(e event.Event) {
	host := e.Source.Host()
	if host == "" {
		t.now = max(t.now, e.Elapsed)
		return
	}
	if offset, known := t.offsets[host]; !known || e.Elapsed+offset < t.now {
		if t.offsets == nil {
			t.offsets = map[string]float64{}
		}
		t.offsets[host] = t.now - e.Elapsed
	}
	t.now = max(t.now, e.Elapsed+t.offsets[host])
}

func (t *Tracker) reach(cycle int) {
	if cycle > t.cycle {
		t.cycle, t.cycleBegan = cycle, t.now
		t.paced++
	}
}

// Now is the time of the latest event, in seconds on the conductor's clock.
func (t *Tracker) Now() float64 { return t.now }

// Cycle counts the faults so far.
func (t *Tracker) Cycle() int { return t.cycle }

// Figures says how far the run has come, some seconds after the latest event.
func (t *Tracker) Figures(after float64) Figures {
	f := Figures{Phase: t.phase, Cycle: t.cycle, Elapsed: t.now, Ended: t.ended}
	if t.plan.Gate != event.Drift {
		f.Cycles = t.plan.Schedule.Cycles
	}
	if t.ended {
		return f
	}
	f.Elapsed += after
	if left, known := t.left(f.Elapsed); known {
		f.Left, f.Estimate = &left, t.plan.Schedule.Fast
	}
	return f
}

var endurancePhases = []event.PhaseName{event.PhaseWarmup, event.PhaseBaseline, event.PhaseCycling, event.PhaseCooldown, event.PhaseFinal}

func (t *Tracker) left(now float64) (seconds float64, known bool) {
	s := t.plan.Schedule
	if t.plan.Gate == event.Drift {
		return max(t.lastStart+s.DurationSeconds-now, 0), t.phase == event.PhaseWarmup || t.phase == event.PhaseSteady
	}
	current := slices.Index(endurancePhases, t.phase)
	if current < 0 {
		return 0, false
	}
	pace := s.CycleSeconds
	switch {
	case t.phase == event.PhaseCycling && t.paced > 0:
		measured := (t.cycleBegan - t.phaseBegan) / float64(t.paced)
		// Jitter and the first few cycles say little against a fixed schedule.
		if s.Fast || t.paced >= 10 {
			pace = measured
		}
	case s.Fast && current <= slices.Index(endurancePhases, event.PhaseCycling):
		return 0, false
	}
	readings := float64(max(s.Readings-1, 0)) * s.ReadingGapSeconds
	cycles := float64(max(s.Cycles-t.cycle, 0)) * pace
	lengths := []float64{s.WarmupSeconds, readings, cycles, s.CooldownSeconds, readings}

	seconds = max(lengths[current]-(now-t.phaseBegan), 0)
	if t.phase == event.PhaseCycling {
		seconds = cycles
		if t.cycle > 0 {
			seconds += max(pace-(now-t.cycleBegan), 0)
		}
	}
	for _, length := range lengths[current+1:] {
		seconds += length
	}
	return seconds, true
}

// String gives the figures as one line, such as "cycling, cycle 3/240, 59m15s left".
func (f Figures) String() string {
	parts := []string{phrase.Plain(string(f.Phase))}
	if f.Cycles > 0 && (f.Cycle > 0 || f.Phase == event.PhaseCycling) {
		parts = append(parts, fmt.Sprintf("cycle %d/%d", f.Cycle, f.Cycles))
	}
	if f.Left != nil {
		left := phrase.Duration(math.Ceil(*f.Left)) + " left"
		if f.Estimate {
			left = "about " + left
		}
		parts = append(parts, left)
	}
	return strings.Join(parts, ", ")
}
