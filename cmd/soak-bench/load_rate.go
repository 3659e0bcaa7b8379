package main

import (
	"context"
	"fmt"
)

// compareRate counts the ops of a whole run at each rate.
func compareRate(ctx context.Context, b *bench) ([]row, error) {
	seconds := size(b, 5, 1)
	var rows []row
	for rate := 10; rate <= 100_000; rate *= 10 {
		samples, _, err := b.runLoad(ctx, "run", "driver=diag", "threads=4", "samples=0.01", fmt.Sprint("rate=", rate), fmt.Sprint("cycles=", rate*seconds+1))
		if err != nil {
			return nil, err
		}
		// The only line covers the whole run, which has one interval fewer than it has ops.
		ops := float64(*samples[0].Published)
		achieved := *samples[0].PublishRate * (ops - 1) / ops
		rows = append(rows, row{work: "achieved rate", unit: "ops/s", ours: achieved, peer: "asked", theirs: float64(rate), atLeast: 0.99, atMost: 1.01})
	}
	return rows, nil
}
