package conductor

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/bus"
)

// runStage runs a stage until it dies, hangs or is kicked, and says which. When
// ctx ends it closes the stage's pipe, which is the stage's cue to exit.
func runStage(ctx context.Context, path string, handoff bus.Handoff, hang time.Duration, kick <-chan string) (reason string, err error) {
	var pulse pulseWriter
	// A busy machine is slow to start a program.
	pulse.missed.Store(-int32(longestHang / bus.Pulse))
	var complaint firstBytes
	cmd := exec.CommandContext(ctx, path)
	cmd.Stdout, cmd.Stderr = &pulse, &complaint
	// In a group of its own, the stage does not get the terminal's Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return "", err
	}
	cmd.Cancel, cmd.WaitDelay = pipe.Close, 3*time.Second
	if err := cmd.Start(); err != nil {
		return "", fmt.Errorf("cannot start a stage: %w", err)
	}
	// A stage that does not read this dies or hangs, and is dealt with below.
	go func() { _ = json.NewEncoder(pipe).Encode(handoff) }()
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()

	tick := time.NewTicker(bus.Pulse)
	defer tick.Stop()
	for reason == "" {
		select {
		case <-exited:
			return strings.TrimSuffix(fmt.Sprintf("it ended with %s: %s", cmd.ProcessState, complaint.line()), ": "), nil
		case reason = <-kick:
		case <-tick.C:
			// Missed pulses are counted rather than timed, so that a pause of soakctl itself is not held against the stage.
			if time.Duration(pulse.missed.Add(1))*bus.Pulse > hang {
				reason = fmt.Sprintf("it hung, with no sign of life for %s", hang)
			}
		}
	}
	_ = cmd.Process.Kill()
	<-exited
	return reason, nil
}

// pulseWriter counts the ticks since a stage last wrote.
type pulseWriter struct {
	missed atomic.Int32
}

func (p *pulseWriter) Write(b []byte) (int, error) {
	p.missed.Store(0)
	return len(b), nil
}

// firstBytes keeps the start of a stage's standard error, where a panic names its cause.
type firstBytes struct {
	text []byte
}

func (f *firstBytes) Write(b []byte) (int, error) {
	f.text = append(f.text, b[:min(len(b), 4096-len(f.text))]...)
	return len(b), nil
}

func (f *firstBytes) line() string {
	line, _, _ := strings.Cut(strings.TrimSpace(string(f.text)), "\n")
	return line
}
