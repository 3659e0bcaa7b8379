package load

import (
	"context"
	"sync/atomic"
	"time"
)

// State is where an activity or a slot is in its life.
type State string

// The states. A slot's desired state is Running or Stopped.
const (
	Starting State = "starting"
	Running  State = "running"
	Stopping State = "stopping"
	Stopped  State = "stopped"
	Finished State = "finished" // its input ran out
	Failed   State = "failed"
)

// Motor drives a slot until the slot's Next returns false.
type Motor interface {
	Run(ctx context.Context, slot *Slot)
}

// pump is the standard motor.
type pump struct{}

func (pump) Run(ctx context.Context, slot *Slot) {
	for {
		cycle, ok := slot.Next()
		if !ok {
			return
		}
		slot.Apply(ctx, cycle)
	}
}

// Slot is an indexed place in an activity's pool. It keeps its motor, input and action through stops and starts.
type Slot struct {
	Index int

	activity *Activity
	motor    Motor
	input    Input
	action   Action
	tally    *tally

	wanted atomic.Bool
	actual State // guarded by the activity's mutex

	// The rest belongs to the motor.
	midStride bool
	released  bool          // Next said to stop although the input has more
	idleSince time.Duration // when the last cycle ended
	_         [64]byte      // keeps two slots off one cache line
}

// Next checks the slot's desired state and takes the next cycle from its input.
// A slot that is no longer wanted first finishes its stride, so that no cycle is lost.
func (s *Slot) Next() (Cycle, bool) {
	if s.activity.halted.Load() || !s.midStride && !s.wanted.Load() {
		s.released = true
		return Cycle{}, false
	}
	cycle, ok := s.input.Next(s.activity.running)
	s.midStride = ok && cycle.More
	return cycle, ok
}

// Apply does one cycle: it runs the action, times and counts it, and follows errors= if it fails.
func (s *Slot) Apply(ctx context.Context, cycle Cycle) {
	// A cycle without a schedule starts as the last one ends, which saves reading the clock twice.
	start := s.idleSince
	if cycle.Due != 0 {
		start = Clock()
	}
	if err := s.action.Do(ctx, cycle.Number); err != nil {
		s.handle(ctx, cycle, start, err)
		s.idleSince = Clock()
		return
	}
	s.idleSince = Clock()
	s.tally.record(succeeded, cycle.Due, start, s.idleSince)
}
