package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/eventlog"
	"github.com/soakctl/soakctl/sampler/proc"
)

// tickingClient prints a sample a second and starts no other process: it waits
// by reading a pipe that stays empty.
const tickingClient = `exec 3<> <(:); while :; do echo "{\"published\":$((++n))}"; read -t 1 -u 3; done`

// compareSampler sets the whole sampler process beside process-exporter, on the same clients.
func compareSampler(ctx context.Context, b *bench) ([]row, error) {
	clients, readings := size(b, 200, 20), size(b, 30, 3)
	dir, err := os.MkdirTemp(b.dir, "sampler")
	if err != nil {
		return nil, err
	}
	var file strings.Builder
	names := make([]string, clients)
	fmt.Fprintf(&file, "gate: drift\ndurationSeconds: 3600\nwarmupSeconds: 0\nsampleSeconds: 1\nstateDir: state\nlaunch:\n")
	for i := range names {
		names[i] = fmt.Sprint("c", i)
		fmt.Fprintf(&file, "  %s: {command: [bash, -c, %q, %q]}\n", names[i], tickingClient, filepath.Join(dir, names[i]))
	}
	fmt.Fprintf(&file, "clients: [%s]\n", strings.Join(names, ", "))
	if err := os.WriteFile(filepath.Join(dir, "soak.yaml"), []byte(file.String()), 0o600); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	soak := exec.CommandContext(ctx, b.program("soakctl"), "run", "--quiet", "-f", "soak.yaml")
	var said strings.Builder
	soak.Dir, soak.Stderr = dir, &said
	soak.Cancel = func() error { return soak.Process.Signal(syscall.SIGTERM) }
	if err := soak.Start(); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = soak.Wait()
		cancel()
		close(ended)
	}()
	ours, err := samplerMilliseconds(ctx, soak.Process.Pid, dir, readings)
	var theirs float64
	if err == nil {
		theirs, err = exporterMilliseconds(ctx, dir, clients, readings)
	}
	cancel()
	if <-ended; err != nil {
		return nil, fmt.Errorf("%w\n%s", err, said.String())
	}
	return []row{{
		work: fmt.Sprintf("one reading of %d clients", clients), unit: "CPU ms", ours: ours,
		peer: "process-exporter", theirs: theirs, atMost: 1.0 / 5,
	}}, nil
}

// samplerMilliseconds gives the sampler's processor time for each reading of a run, past the first few.
func samplerMilliseconds(ctx context.Context, soak int, dir string, readings int) (float64, error) {
	const skipped = 3
	var logs []string
	err := poll(ctx, func() bool {
		logs, _ = filepath.Glob(filepath.Join(dir, "state", "*.events.jsonl"))
		return len(logs) > 0
	})
	if err != nil {
		return 0, err
	}
	var marks []time.Duration
	seen, enough := 0, errors.New("enough readings")
	err = eventlog.Follow(ctx, logs[0], 0, func(e event.Event) error {
		if _, ok := e.Data.(*event.Reading); !ok {
			return nil
		}
		if seen++; seen != skipped && seen != skipped+readings {
			return nil
		}
		spent, err := stageCPU(soak, event.Sampler)
		if marks = append(marks, spent); err == nil && len(marks) == 2 {
			return enough
		}
		return err
	})
	if !errors.Is(err, enough) {
		return 0, errors.Join(errors.New("the run ended early"), err)
	}
	return (marks[1] - marks[0]).Seconds() * 1e3 / float64(readings), nil
}

func stageCPU(soak int, stage event.Stage) (time.Duration, error) {
	parent, err := proc.Find(soak)
	if err != nil {
		return 0, err
	}
	family, err := proc.Family(parent.ID)
	for _, id := range family {
		if p, err := id.Describe(); err == nil && p.Name == bus.Program(stage) {
			return runningCPU(id.PID)
		}
	}
	return 0, errors.Join(fmt.Errorf("%s is not running", bus.Program(stage)), err)
}

// runningCPU is the processor time that a live process has used.
func runningCPU(pid int) (time.Duration, error) {
	times, err := (&process.Process{Pid: int32(pid)}).Times()
	if err != nil {
		return 0, err
	}
	return event.Duration(times.User + times.System), nil
}

// exporterMilliseconds gives the exporter's processor time for each scrape, with
// a group for each client and without the costly figures that we do not read.
func exporterMilliseconds(ctx context.Context, dir string, clients, scrapes int) (float64, error) {
	config := filepath.Join(dir, "exporter.yaml")
	groups := fmt.Sprintf("process_names:\n- {name: '{{.Matches.Client}}', cmdline: ['%s/(?P<Client>c\\d+)$']}\n", dir)
	if err := os.WriteFile(config, []byte(groups), 0o600); err != nil {
		return 0, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	address := listener.Addr().String()
	_ = listener.Close()
	exporter := exec.CommandContext(ctx, "prometheus-process-exporter",
		"-config.path", config, "-web.listen-address", address, "-threads=false", "-gather-smaps=false")
	if err := exporter.Start(); err != nil {
		return 0, fmt.Errorf("%w: apt-get install prometheus-process-exporter", err)
	}
	defer func() {
		_ = exporter.Process.Kill()
		_ = exporter.Wait()
	}()
	// Without compression, which would be the exporter's cost too.
	client := http.Client{Transport: &http.Transport{DisableCompression: true}, Timeout: time.Minute}
	scrape := func() error {
		response, err := client.Get("http://" + address + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		if found := strings.Count(string(page), "\nnamedprocess_namegroup_open_filedesc{"); err == nil && found != clients {
			return fmt.Errorf("process-exporter sees %d of %d clients", found, clients)
		}
		return err
	}
	var failure error
	if err := poll(ctx, func() bool { failure = scrape(); return failure == nil }); err != nil {
		return 0, errors.Join(err, failure)
	}
	before, beforeErr := runningCPU(exporter.Process.Pid)
	for range scrapes {
		if err := scrape(); err != nil {
			return 0, err
		}
	}
	after, afterErr := runningCPU(exporter.Process.Pid)
	return (after - before).Seconds() * 1e3 / float64(scrapes), errors.Join(beforeErr, afterErr)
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
