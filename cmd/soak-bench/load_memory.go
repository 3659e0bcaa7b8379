package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/shirou/gopsutil/v3/process"
)

// compareLoadMemory sets the engine's resident memory after a run at full speed beside that of its third second.
func compareLoadMemory(ctx context.Context, b *bench) ([]row, error) {
	url, stop, err := b.startHTTPTarget(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	seconds := size(b, 30, 4)
	var rows []row
	for _, activity := range [][]string{{"driver=diag"}, {"driver=http", "threads=8", "url=" + url + "{cycle}"}} {
		megabytes, err := b.loadMemory(ctx, seconds, activity)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row{
			work: fmt.Sprintf("%s after %d s", activity[0], seconds), unit: "MB", ours: megabytes[seconds-1],
			peer: "after 3 s", theirs: megabytes[2], atMost: 1.1,
		})
	}
	return rows, nil
}

// loadMemory reads the engine's resident memory at each of its first sample lines.
func (b *bench) loadMemory(ctx context.Context, lines int, activity []string) (megabytes []float64, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := b.loadCommand(ctx, append([]string{"run"}, activity...)...)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	defer func() {
		cancel()
		_ = cmd.Wait()
	}()
	engine := process.Process{Pid: int32(cmd.Process.Pid)}
	for samples := bufio.NewScanner(out); samples.Scan(); {
		memory, err := engine.MemoryInfoWithContext(ctx)
		if err != nil {
			return nil, err
		}
		if megabytes = append(megabytes, float64(memory.RSS)/1e6); len(megabytes) == lines {
			return megabytes, nil
		}
	}
	return nil, errors.New("soak-load ended early")
}
