package load

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/soakctl/soakctl/launcher/load/param"
)

// batch is how much lost time is made up at once, whatever the burst. A sleep
// takes a millisecond at least, and far longer on a busy machine, so above
// 1,000 ops/s the rate can only be kept by letting several ops go together.
const batch = 50 * time.Millisecond

// schedule says when each op may start. It reads no clock.
type schedule struct {
	rate   param.Rate
	origin time.Duration
	issued int64
	// gate spaces the ops of a late activity at rate x burst. It is in nanoseconds, with their fractions.
	gate float64
}

// take issues the next op and returns when it was due, or else how long to wait before asking again.
func (s *schedule) take(now time.Duration) (due, wait time.Duration) {
	period := float64(time.Second) / s.rate.PerSecond
	due = s.origin + time.Duration(float64(s.issued)*period)
	if wait = max(due, time.Duration(s.gate)) - now; wait > 0 {
		return 0, wait
	}
	s.issued++
	s.gate = max(s.gate, float64(now-batch)) + period/s.rate.Burst
	return due, 0
}

// pacer makes the motors of one activity keep a schedule.
type pacer struct {
	limited atomic.Bool
	changes chan param.Rate
	excused atomic.Bool

	// turn is held by the one motor that waits for the next op, so a permit wakes no crowd.
	turn     sync.Mutex
	schedule schedule
	timer    *time.Timer
}

func newPacer() *pacer {
	return &pacer{changes: make(chan param.Rate, 1), timer: time.NewTimer(0)}
}

// set starts a new schedule, and forgets the old one's backlog. Calls do not overlap.
func (p *pacer) set(rate param.Rate) {
	select {
	case <-p.changes:
	default:
	}
	p.changes <- rate
	p.limited.Store(rate.PerSecond > 0)
}

// excuse has the schedule start again at the next op. Any goroutine may call it.
func (p *pacer) excuse() { p.excused.Store(true) }

// wait returns when the next op may start, with the time at which it was due.
func (p *pacer) wait(ctx context.Context) (time.Duration, bool) {
	p.turn.Lock()
	defer p.turn.Unlock()
	select {
	case rate := <-p.changes:
		p.schedule = schedule{rate: rate, origin: Clock()}
	default:
	}
	if p.excused.Load() && p.excused.Swap(false) {
		p.schedule = schedule{rate: p.schedule.rate, origin: Clock()}
	}
	for p.schedule.rate.PerSecond > 0 {
		due, wait := p.schedule.take(Clock())
		if wait == 0 {
			return due, true
		}
		p.timer.Reset(wait)
		select {
		case <-p.timer.C:
		case rate := <-p.changes:
			p.schedule = schedule{rate: rate, origin: Clock()}
		case <-ctx.Done():
			return 0, false
		}
	}
	return Clock(), true
}
