package faulter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// commandFault runs the user's own program, which may restart a broker or tell
// it to drop its clients.
var commandFault = fault{kind: event.FaultCommand, available: commandAvailable, strike: strikeCommand}

func commandAvailable(_ context.Context, plan *event.Plan, _ []event.Client) error {
	if len(plan.Faults.Command) == 0 {
		return errors.New("it has no program: set faultCommand")
	}
	if plan.Faults.CommandSeconds <= 0 {
		return errors.New("its time limit must be above zero")
	}
	if _, err := exec.LookPath(commandProgram(plan)); err != nil {
		return fmt.Errorf("%w: install it, or correct faultCommand", err)
	}
	return nil
}

// commandProgram takes a relative path from the workspace, where the command runs.
func commandProgram(plan *event.Plan) string {
	program := plan.Faults.Command[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		return filepath.Join(plan.Workspace, program)
	}
	return program
}

func strikeCommand(ctx context.Context, r *round) error {
	r.begin()
	err := runCommand(ctx, r.Plan)
	r.countRemaining(ctx)
	if err != nil {
		// A connection that goes now may be one that the client renews by itself.
		r.note(fmt.Errorf("faultCommand %s: %w", filepath.Base(commandProgram(r.Plan)), err))
		return nil
	}
	r.hitVanished(ctx, func(*target) bool { return true })
	return nil
}

// runCommand kills the command's whole group at the time limit. What a command
// that ended in time left running stays, as it may be the restarted server.
func runCommand(ctx context.Context, plan *event.Plan) error {
	output, err := newOutput()
	if err != nil {
		return fmt.Errorf("has nowhere to print: %w", err)
	}
	defer output.Close()
	ctx, cancel := context.WithTimeout(ctx, event.Duration(plan.Faults.CommandSeconds))
	defer cancel()
	go bound(ctx, output)

	cmd := exec.CommandContext(ctx, commandProgram(plan))
	for _, word := range plan.Faults.Command[1:] {
		cmd.Args = append(cmd.Args, strings.ReplaceAll(word, "${broker}", plan.Broker))
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = plan.Workspace, output, output
	cmd.Env = append(cmd.Environ(), "SOAK_BROKER="+plan.Broker)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err = runTethered(cmd); err == nil {
		return nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("killed at its time limit of %g s", plan.Faults.CommandSeconds)
	}
	if last := lastWords(output, event.NewRedactor(append(plan.Secrets(), event.InheritedSecrets(os.Environ())...))); last != "" {
		return fmt.Errorf("%w: %s", err, last)
	}
	return err
}

// runTethered runs a command that leads a process group. A shell waits on a pipe
// from this process meanwhile, and ends that group if the faulter is killed.
func runTethered(cmd *exec.Cmd) error {
	tether := exec.Command("/bin/sh", "-c", `read -r group && { read -r _ || kill -s KILL -- "-$group"; }`, "soak-tether")
	tether.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := tether.StdinPipe()
	if err == nil {
		err = tether.Start()
	}
	if err != nil {
		return err
	}
	if err = cmd.Start(); err == nil {
		fmt.Fprintln(pipe, cmd.Process.Pid)
		err = cmd.Wait()
		fmt.Fprintln(pipe, "ended")
	}
	_ = pipe.Close()
	_ = tether.Wait()
	return err
}

// newOutput is a nameless file and not a pipe, which would kill a server that
// the command left running with SIGPIPE once the run is over.
func newOutput() (*os.File, error) {
	named, err := os.CreateTemp("", "soak-fault-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(named.Name())
	defer named.Close()
	return os.OpenFile(named.Name(), os.O_RDWR|os.O_APPEND, 0)
}

const (
	maxOutput = 1 << 20
	// tailWindow is read and redacted whole, before tailLength of it is kept.
	tailWindow, tailLength = 16 << 10, 400
)

// bound keeps a command that floods its output from filling the disk.
func bound(ctx context.Context, output *os.File) {
	for pause(ctx, 50*time.Millisecond) {
		if info, err := output.Stat(); err == nil && info.Size() > maxOutput {
			_ = output.Truncate(0)
		}
	}
}

// lastWords gives the end of the output on one line.
func lastWords(output *os.File, redactor event.Redactor) string {
	info, err := output.Stat()
	if err != nil {
		return ""
	}
	window, from := make([]byte, tailWindow), max(0, info.Size()-tailWindow)
	n, _ := output.ReadAt(window, from)
	window = window[:n]
	if from > 0 {
		// The first line may begin in the middle of a secret.
		_, window, _ = bytes.Cut(window, []byte("\n"))
	}
	text := []rune(strings.Join(strings.Fields(redactor.Redact(string(window))), " "))
	return string(text[max(0, len(text)-tailLength):])
}
