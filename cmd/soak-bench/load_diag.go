package main

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/diag"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// compareDiag sets an empty cycle beside the least that any tool must do: time a call.
func compareDiag(ctx context.Context, b *bench) ([]row, error) {
	cycles := size(b, 20_000_000, 500_000)
	perCycle := func(cpu time.Duration) float64 { return float64(cpu) / float64(cycles) }
	before := ownCPU()
	bareTimedLoop(cycles, func(int) {})
	bare := perCycle(ownCPU() - before)

	var rows []row
	for _, threads := range []string{"threads=1", "threads=4"} {
		_, cpu, err := b.runLoad(ctx, "run", "driver=diag", threads, fmt.Sprint("cycles=", cycles))
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{work: "a cycle, " + threads, unit: "CPU ns", ours: perCycle(cpu), peer: "a bare timed loop", theirs: bare, atMost: 2})
	}
	made, err := diagAllocations(ctx, cycles)
	return append(rows, row{work: "allocations while it runs", unit: "in all", ours: made, peer: "cycles", theirs: float64(cycles), atMost: 1e-5}), err
}

//go:noinline
func bareTimedLoop(cycles int, op func(int)) (total time.Duration) {
	for cycle := range cycles {
		start := time.Now()
		op(cycle)
		total += time.Since(start)
	}
	return total
}

// diagAllocations runs the engine in this process, and counts from the start of its motor to its end.
func diagAllocations(ctx context.Context, cycles int) (float64, error) {
	drivers, err := load.NewRegistry(diag.Driver)
	if err != nil {
		return 0, err
	}
	a, err := drivers.Prepare(param.Values{"driver": "diag", "cycles": fmt.Sprint(cycles)}, load.Surroundings{})
	if err != nil {
		return 0, err
	}
	if err := a.Start(ctx); err != nil {
		return 0, err
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	<-a.Done()
	runtime.ReadMemStats(&after)
	return float64(after.Mallocs - before.Mallocs), a.Err()
}
