package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/eventlog"
	"github.com/soakctl/soakctl/sampler/proc"
)

// standingSoak is a run of many idle clients, each read once a second, that goes on until it is stopped.
type standingSoak struct {
	dir string
	pid int
	// running ends with the run.
	running context.Context
	// stop ends the run, and adds what it said to an error.
	stop func(error) error
}

// tickingClient prints a sample a second and starts no other process: it waits
// by reading a pipe that stays empty.
const tickingClient = `exec 3<> <(:); while :; do echo "{\"published\":$((++n)),\"consumed\":$n}"; read -t 1 -u 3; done`

// standSoak names its clients c0, c1 and so on. Each has dir/NAME as its last argument.
func (b *bench) standSoak(ctx context.Context, clients int) (*standingSoak, error) {
	dir, err := os.MkdirTemp(b.dir, "soak")
	if err != nil {
		return nil, err
	}
	file := []byte("faults: none\nwarmupSeconds: 0\nreadings: 1\nsampleSeconds: 1\nstartupSeconds: 300\nlaunch:\n")
	for i := range clients {
		name := fmt.Sprint("c", i)
		file = fmt.Appendf(file, "  %s: {command: [bash, -c, %q, %q]}\n", name, tickingClient, filepath.Join(dir, name))
	}
	if err := os.WriteFile(filepath.Join(dir, "soak.yaml"), file, 0o600); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	cmd, said := b.soakctlRun(ctx, dir)
	if err := cmd.Start(); err != nil {
		cancel()
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		cancel()
		close(ended)
	}()
	return &standingSoak{dir: dir, pid: cmd.Process.Pid, running: ctx, stop: func(err error) error {
		cancel()
		if <-ended; err != nil {
			return fmt.Errorf("%w\n%s", err, said)
		}
		return nil
	}}, nil
}

// soakctlRun prepares `soakctl run` in a workspace, and collects its complaints.
func (b *bench) soakctlRun(ctx context.Context, dir string, args ...string) (*exec.Cmd, *strings.Builder) {
	cmd := exec.CommandContext(ctx, b.program("soakctl"), append([]string{"run"}, args...)...)
	said := new(strings.Builder)
	cmd.Dir, cmd.Stderr = dir, said
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd, said
}

// stretch is what a run did and cost between two of its periodic readings.
type stretch struct {
	seconds float64
	// whole counts the readings after the first that have every figure of every client.
	whole int
	// cpu is by program, and rssKB is the sum of all at the end. Both leave out the clients.
	cpu   map[string]time.Duration
	rssKB int64
}

// observe follows so many readings, once the run is past its start.
func (s *standingSoak) observe(readings int) (stretch, error) {
	const skipped = 3
	var logs []string
	err := poll(s.running, func() bool {
		logs, _ = filepath.Glob(filepath.Join(s.dir, ".chaos", "*.events.jsonl"))
		return len(logs) > 0
	})
	if err != nil {
		return stretch{}, err
	}
	var first, last stretch
	seen, whole, enough := 0, 0, errors.New("enough readings")
	err = eventlog.Follow(s.running, logs[0], 0, func(e event.Event) (err error) {
		reading, ok := e.Data.(*event.Reading)
		if !ok || reading.Phase != event.PhaseCycling {
			return nil
		}
		if seen++; seen == skipped {
			first, err = s.spentAt(e.Elapsed)
		} else if seen > skipped && isWhole(reading) {
			whole++
		}
		if seen == skipped+readings {
			if last, err = s.spentAt(e.Elapsed); err == nil {
				return enough
			}
		}
		return err
	})
	if !errors.Is(err, enough) {
		return stretch{}, errors.Join(errors.New("the run ended early"), err)
	}
	last.seconds, last.whole = last.seconds-first.seconds, whole
	for program, before := range first.cpu {
		last.cpu[program] -= before
	}
	return last, nil
}

func isWhole(reading *event.Reading) bool {
	for _, c := range reading.Clients {
		if c.RSSKB == nil || c.Descriptors == nil || c.Threads == nil || c.Published == nil {
			return false
		}
	}
	return true
}

// spentAt reads soakctl, which holds the bus, and its stages and keeper.
func (s *standingSoak) spentAt(elapsed float64) (stretch, error) {
	spent := stretch{seconds: elapsed, cpu: map[string]time.Duration{}}
	soakctl, err := proc.Find(s.pid)
	if err != nil {
		return spent, err
	}
	family, err := proc.Family(soakctl.ID)
	for _, id := range family {
		if p, gone := id.Describe(); gone == nil && strings.HasPrefix(p.Name, "soak") {
			cpu, cpuErr := runningCPU(id.PID)
			usage, usageErr := id.Usage()
			spent.cpu[p.Name] += cpu
			spent.rssKB += usage.RSSKB
			err = errors.Join(err, cpuErr, usageErr)
		}
	}
	return spent, err
}

// runningCPU is the processor time that a live process has used. It comes from
// the process's own clock, as the 10 ms ticks in /proc are too coarse.
func runningCPU(pid int) (time.Duration, error) {
	var spent unix.Timespec
	// Linux's number for that clock, as clock_getcpuclockid makes it.
	err := unix.ClockGettime(int32(^pid<<3|2), &spent)
	return time.Duration(spent.Nano()), err
}

// poll waits for a condition.
func poll(ctx context.Context, holds func() bool) error {
	for !holds() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}
