package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/statedir"
	"github.com/soakctl/soakctl/faulter"
	"github.com/soakctl/soakctl/reporter/console"
	"github.com/soakctl/soakctl/sampler/proc"
)

// unkept overrides the file's keep, so that stopping a soak always stops the loads that it started.
var unkept = choice{"keep", "false"}

func (w consoleWorkspace) Offer() (offer console.Offer, err error) {
	r, err := w.request(unkept)
	if err != nil {
		return offer, err
	}
	plan, err := r.Plan()
	if err != nil {
		return offer, err
	}
	if offer.Clients, err = r.Startable(); err != nil {
		return offer, err
	}
	offer.Broker, offer.Faults = plan.Public().Broker, []event.FaultKind{}
	s := plan.Schedule
	offer.Usual = console.Order{WarmupSeconds: &s.WarmupSeconds, Faults: plan.Faults.Kinds}
	for _, client := range plan.Clients {
		offer.Usual.Clients = append(offer.Usual.Clients, client.Name)
	}
	if plan.Gate == event.Drift {
		offer.Usual.DurationSeconds = &s.DurationSeconds
		return offer, nil
	}
	offer.Usual.Cycles, offer.Usual.CycleSeconds, offer.Usual.Fast = &s.Cycles, &s.CycleSeconds, &s.Fast
	offer.Faults = slices.DeleteFunc(slices.Clone(event.FaultKinds), func(kind event.FaultKind) bool { return !suits(plan, kind) })
	return offer, nil
}

// suits reports whether the workspace has what a fault needs.
func suits(plan *event.Plan, kind event.FaultKind) bool {
	switch {
	case slices.Contains(plan.Faults.Kinds, kind):
		return true
	case kind == event.FaultCommand:
		return len(plan.Faults.Command) > 0
	case kind == event.FaultManagement:
		return strings.HasPrefix(plan.Broker, "amqp")
	default:
		return !kind.Proxied() || plan.Broker != ""
	}
}

func choicesOf(order console.Order) (choices []choice) {
	seconds := func(flag string, value *float64) {
		if value != nil {
			choices = append(choices, choice{flag, fmt.Sprint(*value)})
		}
	}
	seconds("cycle-seconds", order.CycleSeconds)
	seconds("warmup", order.WarmupSeconds)
	seconds("duration", order.DurationSeconds)
	if order.Cycles != nil {
		choices = append(choices, choice{"cycles", strconv.Itoa(*order.Cycles)})
	}
	if order.Fast != nil {
		choices = append(choices, choice{"fast", strconv.FormatBool(*order.Fast)})
	}
	if order.Clients != nil {
		choices = append(choices, choice{"clients", strings.Join(order.Clients, ",")})
	}
	if order.Faults != nil {
		names := make([]string, len(order.Faults))
		for i, kind := range order.Faults {
			names[i] = string(kind)
		}
		choices = append(choices, choice{"faults", cmp.Or(strings.Join(names, ","), "none")})
	}
	return choices
}

func (w consoleWorkspace) Start(ctx context.Context, order console.Order) error {
	choices := append(choicesOf(order), unkept)
	r, err := w.request(choices...)
	if err != nil {
		return err
	}
	plan, err := r.Plan()
	if err != nil {
		return err
	}
	if err := faulter.Check(ctx, plan); err != nil {
		return err
	}
	// A preset's broker may be one that the file's clients never use.
	if r.File.Has("broker") && plan.Broker != "" && slices.Contains(plan.Hosts(), "") {
		if err := faulter.CheckBroker(ctx, plan); err != nil {
			return err
		}
	}
	args := []string{"run", "--quiet"}
	if w.file != "" {
		args = append(args, "--file="+w.file)
	}
	for _, c := range w.choices(choices...) {
		args = append(args, "--"+c.flag+"="+c.value)
	}
	return w.detach(ctx, args)
}

// detach runs soakctl in a session of its own, which the console's end does not
// reach, and waits until its run is announced.
func (w consoleWorkspace) detach(ctx context.Context, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	output, err := os.Create(filepath.Join(w.StateDir, "console-run.log"))
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.Command(self, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for {
		if current, err := statedir.Running(w.StateDir); err == nil && current.PID == cmd.Process.Pid {
			return nil
		}
		select {
		case err := <-exited:
			// A run that gave a verdict did start.
			if code := cmd.ProcessState.ExitCode(); code == 0 || code == 1 {
				return nil
			}
			said, _ := os.ReadFile(output.Name())
			return errors.New(cmp.Or(strings.TrimPrefix(strings.TrimSpace(string(said)), "soakctl: "), fmt.Sprint("the soak ended at once: ", err)))
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop checks the name, as a pid that was announced in another container is a stranger's here.
func (consoleWorkspace) Stop(pid int) error {
	self, err := proc.Find(os.Getpid())
	if err != nil {
		return err
	}
	if found, err := proc.Find(pid); err != nil || found.Name != self.Name || pid == self.PID {
		return fmt.Errorf("the soak's process, %d, is no %s on this machine: stop it where it was started", pid, self.Name)
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return fmt.Errorf("cannot stop the soak's process, %d: %w", pid, err)
	}
	return nil
}
