package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/bus/event"
)

// compareReplay sets a whole replay, verdict included, beside only decoding the
// same log with encoding/json, and beside the replay of a log ten times as long.
func compareReplay(ctx context.Context, b *bench) ([]row, error) {
	events := size(b, 1_000_000, 20_000)
	path := filepath.Join(b.dir, "replay.events.jsonl")
	defer os.Remove(path)
	replay := func() *exec.Cmd { return exec.CommandContext(ctx, b.program("soakctl"), "replay", path) }
	decode := func(how string) func() *exec.Cmd {
		return func() *exec.Cmd { return b.asRole(ctx, "decode-log", how, path) }
	}

	if err := writeHealthyLog(path, events); err != nil {
		return nil, err
	}
	costs, err := cheapestRuns(size(b, 3, 1), replay, decode("typed"), decode("envelope"))
	if err != nil {
		return nil, err
	}
	short, err := runUncached(path, replay)
	if err != nil {
		return nil, err
	}
	if err := writeHealthyLog(path, 10*events); err != nil {
		return nil, err
	}
	long, err := runUncached(path, replay)
	if err != nil {
		return nil, err
	}

	ours, typed, envelope := costs[0], costs[1], costs[2]
	work, longWork := fmt.Sprintf("replay of %d events", events), fmt.Sprintf("replay of %d events", 10*events)
	perSecond := func(d time.Duration) float64 { return float64(events) / d.Seconds() / 1000 }
	const speed = "thousand events/s"
	return []row{
		{work: work, unit: speed, ours: perSecond(ours.wall), peer: "encoding/json into typed structs", theirs: perSecond(typed.wall), atLeast: 2},
		{work: work, unit: speed, ours: perSecond(ours.wall), peer: "encoding/json of the envelopes alone", theirs: perSecond(envelope.wall), atLeast: 2},
		{work: work, unit: "CPU-s", ours: ours.cpu.Seconds(), peer: "encoding/json into typed structs", theirs: typed.cpu.Seconds(), atMost: 0.5},
		{work: work, unit: "MB at the peak", ours: ours.peakMB, peer: "limit", theirs: 100, atMost: 1},
		{work: longWork, unit: "CPU-s from the disk", ours: long.cpu.Seconds(), peer: "ten times the shorter log", theirs: 10 * short.cpu.Seconds(), atMost: 1.2},
		{work: longWork, unit: "MB at the peak", ours: long.peakMB, peer: "limit", theirs: 100, atMost: 1},
	}, nil
}

// runCost is what one run of a command took.
type runCost struct {
	wall, cpu time.Duration
	peakMB    float64
}

// cheapestRuns runs the commands in turn, and gives the fastest run of each.
func cheapestRuns(rounds int, commands ...func() *exec.Cmd) ([]runCost, error) {
	costs := make([]runCost, len(commands))
	for round := range rounds {
		for i, command := range commands {
			cmd := command()
			var output bytes.Buffer
			cmd.Stdout, cmd.Stderr = &output, &output
			start := time.Now()
			if err := cmd.Run(); err != nil {
				return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &output)
			}
			if wall := time.Since(start); round == 0 || wall < costs[i].wall {
				costs[i] = runCost{wall: wall, cpu: spentCPU(cmd), peakMB: peakResidentMB(cmd)}
			}
		}
	}
	return costs, nil
}

// runUncached drops the file from the page cache first. The long log may not
// stay there, and the two sizes must be read alike.
func runUncached(path string, command func() *exec.Cmd) (runCost, error) {
	file, err := os.Open(path)
	if err != nil {
		return runCost{}, err
	}
	if err := errors.Join(file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close()); err != nil {
		return runCost{}, err
	}
	costs, err := cheapestRuns(1, command)
	if err != nil {
		return runCost{}, err
	}
	return costs[0], nil
}

func peakResidentMB(cmd *exec.Cmd) float64 {
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// decodeLog is the peer, given every advantage: it keeps nothing, and for typed
// structs it is told each line's type, so that one pass is enough.
func decodeLog(args []string) error {
	typed, path := args[0] == "typed", args[1]
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	payloads := map[string]reflect.Type{}
	for _, p := range event.Payloads {
		payloads[string(p.Type())] = reflect.TypeOf(p).Elem()
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), 1<<20)
	for lines.Scan() {
		if typed {
			_, name, _ := bytes.Cut(lines.Bytes(), []byte(`"type":"`))
			name, _, _ = bytes.Cut(name, []byte(`"`))
			err = json.Unmarshal(lines.Bytes(), &event.Event{Data: reflect.New(payloads[string(name)]).Interface().(event.Payload)})
		} else {
			err = json.Unmarshal(lines.Bytes(), &struct {
				event.Event
				Data json.RawMessage `json:"data"`
			}{})
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}
