package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// loadCommand prepares the load engine to run one scenario.
func (b *bench) loadCommand(ctx context.Context, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.program("soak-load"), append([]string{"--workspace", b.dir}, words...)...)
	cmd.Stderr = os.Stderr
	return cmd
}

// runLoad returns a scenario's sample lines, and the processor time of its whole process.
func (b *bench) runLoad(ctx context.Context, words ...string) ([]event.Sample, time.Duration, error) {
	cmd := b.loadCommand(ctx, words...)
	out, err := cmd.Output()
	if err != nil {
		return nil, 0, fmt.Errorf("soak-load %v: %w", words, err)
	}
	var samples []event.Sample
	for line := range bytes.Lines(out) {
		var s event.Sample
		if err := json.Unmarshal(line, &s); err != nil {
			return nil, 0, err
		}
		samples = append(samples, s)
	}
	return samples, spentCPU(cmd), nil
}
