package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// scheduleSeconds is the length of a run with every default, and defaultCycles its faults.
	scheduleSeconds = 3825
	defaultCycles   = 240
)

// trial is one `soakctl run --fast` of one client.
type trial struct {
	work        string
	sampleEvery time.Duration
	// proxied gives it a --broker, and so the network faults in place of socket.
	proxied, leaks bool
	// speedUp is its target.
	speedUp float64
}

var trials = []trial{
	{work: "a clean client, 1 sample a second, socket", sampleEvery: time.Second, speedUp: 12},
	{work: "a clean client, 1 sample a second, network", sampleEvery: time.Second, proxied: true, speedUp: 12},
	{work: "a clean client, 10 samples a second, socket", sampleEvery: time.Second / 10, speedUp: 50},
	{work: "a clean client, 10 samples a second, network", sampleEvery: time.Second / 10, proxied: true, speedUp: 50},
	{work: "a leaking client, 1 sample a second, socket", sampleEvery: time.Second, leaks: true, speedUp: 40},
	{work: "a leaking client, 1 sample a second, network", sampleEvery: time.Second, proxied: true, leaks: true, speedUp: 40},
}

// compareVerdict times fast runs from the command to its exit. They mostly wait, so they run at once.
func compareVerdict(ctx context.Context, b *bench) ([]row, error) {
	echo, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer echo.Close()
	go serveEcho(echo)

	rows, errs := make([]row, len(trials)), make([]error, len(trials))
	var running sync.WaitGroup
	for i, t := range trials {
		running.Go(func() {
			took, err := t.run(ctx, b, "tcp://"+echo.Addr().String())
			if err != nil {
				errs[i] = fmt.Errorf("%s: %w", t.work, err)
			}
			rows[i] = row{work: t.work, unit: "s", ours: took.Seconds(), peer: "the default schedule", theirs: scheduleSeconds, atMost: 1 / t.speedUp}
		})
	}
	running.Wait()
	return rows, errors.Join(errs...)
}

// run gives an error where the verdict is wrong, however soon it came.
func (t trial) run(ctx context.Context, b *bench, server string) (time.Duration, error) {
	dir, err := os.MkdirTemp(b.dir, "verdict")
	if err != nil {
		return 0, err
	}
	args, cycles := []string{"--fast", "--json", "--quiet"}, size(b, defaultCycles, 20)
	if b.short {
		args = append(args, "--cycles", strconv.Itoa(cycles), "--cooldown", "2")
	}
	if t.proxied {
		args, server = append(args, "--broker", server), "${broker}"
	}
	cmd, said := b.soakctlRun(ctx, dir, append(args, "--name", "client", "--",
		"env", roleVariable+"=reconnect", b.self, server, t.sampleEvery.String(), strconv.FormatBool(t.leaks))...)
	began := time.Now()
	// Exit 1 is a verdict like any other.
	out, runErr := cmd.Output()
	took := time.Since(began)

	var report struct {
		Verdict  event.Outcome
		Findings []event.Finding
		Clients  []struct{ Recoveries int }
	}
	if json.Unmarshal(out, &report) != nil || len(report.Clients) != 1 {
		return 0, fmt.Errorf("no report (%w): %s", runErr, said)
	}
	caught := slices.ContainsFunc(report.Findings, func(f event.Finding) bool {
		return f.Kind == event.Descriptors && f.Status == event.StatusFailed
	})
	if t.leaks && !caught || !t.leaks && (report.Verdict != event.Passed || report.Clients[0].Recoveries != cycles) {
		return 0, fmt.Errorf("the wrong verdict: %s", said)
	}
	return took, nil
}
