package bus

import (
	"time"

	"golang.org/x/sys/unix"
)

// Clock is a run's start on the host's monotonic clock, in nanoseconds. Unlike
// Go's own monotonic readings, it means the same in every process of the host.
type Clock int64

// StartClock gives a clock that now shows the given seconds.
func StartClock(elapsed float64) Clock {
	return Clock(monotonic() - int64(elapsed*float64(time.Second)))
}

// Elapsed is the seconds since the run's start.
func (c Clock) Elapsed() float64 { return time.Duration(monotonic() - int64(c)).Seconds() }

func monotonic() int64 {
	var now unix.Timespec
	// The call fails only for an unknown clock or a bad pointer.
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return now.Nano()
}
