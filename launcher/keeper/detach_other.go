//go:build !linux

package keeper

// takeName has nothing to add to argv[0] here.
func takeName() {}

// adoptOrphans is not possible here: orphans are found by their session alone.
func adoptOrphans() {}
