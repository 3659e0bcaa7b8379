package conductor

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/bus/event"
)

// pauseWatch notices that the machine was suspended, or soakctl stopped. After
// that, a client's silence or lost connection may not be its own doing. It reads
// a clock that counts through a suspend and that no one can step.
type pauseWatch struct {
	limit time.Duration
	last  time.Duration
}

func newPauseWatch(limits event.Limits) pauseWatch {
	return pauseWatch{limit: max(10*time.Second, event.Duration(limits.StallSeconds)/2)}
}

// check must be called about once a second.
func (p *pauseWatch) check() error {
	var now unix.Timespec
	if err := unix.ClockGettime(sleeplessClock, &now); err != nil {
		return fmt.Errorf("cannot read the clock: %w", err)
	}
	previous := p.last
	p.last = time.Duration(now.Nano())
	if gap := p.last - previous; previous != 0 && gap > p.limit {
		return fmt.Errorf("the run stood still for %s, as when the machine is suspended or the bus is away, so the clients cannot be judged fairly", gap.Round(time.Second))
	}
	return nil
}
