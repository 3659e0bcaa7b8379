package load

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/soakctl/soakctl/launcher/load/param"
)

// Cycle is one unit of work.
type Cycle struct {
	Number int64
	// Due is when, on the Clock, the cycle was to start. It is zero for a cycle that has no schedule.
	Due time.Duration
	// More says that the slot holds further cycles that no other slot can take.
	More bool
}

// Input yields a slot's cycles.
type Input interface {
	// Next returns false once there are no more, or when ctx ends while it waits.
	Next(ctx context.Context) (Cycle, bool)
}

var epoch = time.Now()

// Clock is the engine's monotonic time. It costs half of what time.Now does.
func Clock() time.Duration { return time.Since(epoch) }

// sequence hands out each cycle of a range once, in strides.
type sequence struct {
	from         int64
	size, stride uint64
	// Every motor writes taken, so it has a cache line to itself. Being unsigned, it can pass size without wrapping.
	_     [64]byte
	taken atomic.Uint64
	_     [64]byte
}

func newSequence(cycles param.Range, stride int64) *sequence {
	return &sequence{from: cycles.From, size: uint64(cycles.To - cycles.From), stride: uint64(stride)}
}

// cursor is one slot's view of a sequence, and the default input.
type cursor struct {
	shared    *sequence
	next, end uint64
	_         [64]byte // keeps two slots' cursors off one cache line
}

func (c *cursor) Next(context.Context) (Cycle, bool) {
	s := c.shared
	if c.next == c.end {
		start := s.taken.Add(s.stride) - s.stride
		if start >= s.size {
			return Cycle{}, false
		}
		c.next, c.end = start, min(start+s.stride, s.size)
	}
	c.next++
	return Cycle{Number: s.from + int64(c.next-1), More: c.next < c.end}, true
}

// stamped decorates a driver's input, whose waits are not the op's latency.
type stamped struct{ Input }

func (s stamped) Next(ctx context.Context) (Cycle, bool) {
	c, ok := s.Input.Next(ctx)
	if c.Due == 0 {
		c.Due = Clock()
	}
	return c, ok
}

// paced decorates an input with the activity's rate.
type paced struct {
	Input
	pace *pacer
}

func (p paced) Next(ctx context.Context) (Cycle, bool) {
	c, ok := p.Input.Next(ctx)
	if ok && p.pace.limited.Load() {
		c.Due, ok = p.pace.wait(ctx)
	}
	return c, ok
}
