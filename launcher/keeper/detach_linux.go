package keeper

import (
	"os"

	"golang.org/x/sys/unix"
)

// takeName sets the name that top and killall go by.
func takeName() { _ = os.WriteFile("/proc/self/comm", []byte(Name), 0) }

// adoptOrphans makes the keeper the parent of any descendant whose own parent ends.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
