package conductor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	pauseTick = 500 * time.Millisecond
	// shortestPause is more than a busy machine delays a timer.
	shortestPause = 3 * time.Second
	// wakeTime lets the clients print a sample after a pause, so that no two
	// readings show them standing still across it.
	wakeTime = 2 * time.Second
)

// pauseWatch notices that the machine was suspended, or soakctl stopped. It reads
// a clock that counts through a suspend and that no one can step.
type pauseWatch struct {
	mu            sync.Mutex
	last, longest time.Duration
}

// run keeps the watch going while the walker waits for something else, such as the bus.
func (p *pauseWatch) run(ctx context.Context) {
	for tick := time.Tick(pauseTick); ctx.Err() == nil; <-tick {
		p.look()
	}
}

func (p *pauseWatch) look() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var reading unix.Timespec
	// The call fails only for an unknown clock or a bad pointer.
	_ = unix.ClockGettime(sleeplessClock, &reading)
	now := time.Duration(reading.Nano())
	if p.last != 0 {
		p.longest = max(p.longest, now-p.last)
	}
	p.last = now
}

// take gives the longest pause since it was last called.
func (p *pauseWatch) take() (longest time.Duration) {
	p.look()
	p.mu.Lock()
	defer p.mu.Unlock()
	longest, p.longest = p.longest, 0
	return longest
}

// wake carries on after a short pause. After a long one, a client's silence or
// lost connection may not be its own doing, and the run ends.
func (w *walker) wake(ctx context.Context) error {
	pause := w.pause.take()
	if pause < shortestPause {
		return nil
	}
	what := fmt.Sprintf("the run stood still for %s, as when the machine is suspended", pause.Round(time.Second))
	if pause > max(10*time.Second, event.Duration(w.plan.Limits.StallSeconds)/2) {
		return fmt.Errorf("%s, so the clients cannot be judged fairly", what)
	}
	w.awake = time.Now().Add(wakeTime)
	for source := range w.debts {
		w.debts.extend(source)
	}
	return w.publish(ctx, &event.Notice{Message: what})
}
