package conductor

import "golang.org/x/sys/unix"

// On macOS the monotonic clock counts through sleep.
const sleeplessClock = unix.CLOCK_MONOTONIC
