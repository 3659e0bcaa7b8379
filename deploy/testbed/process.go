package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// Process is a program that a test started.
type Process struct {
	PID    int
	name   string
	output string
	exited chan struct{}
}

// Start runs a command in a process group of its own, which is killed when the
// test ends or the test's process dies. Output that the command does not
// direct elsewhere is kept for Output.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{name: filepath.Base(cmd.Path), output: filepath.Join(t.TempDir(), "output"), exited: make(chan struct{})}
	output, err := os.Create(p.output)
	must(t, err)
	defer output.Close()
	if cmd.Stdout == nil {
		cmd.Stdout = output
	}
	if cmd.Stderr == nil {
		cmd.Stderr = output
	}

	// The group's leader waits on a pipe that only this process holds, so it
	// also acts after a panic, a timeout or a KILL, when no cleanup runs.
	leader := exec.Command("/bin/sh", "-c", "read _; kill -KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	must(t, err)
	must(t, leader.Start())
	t.Cleanup(func() {
		_ = lifeline.Close()
		_ = leader.Wait()
		if p.PID != 0 {
			_ = cmd.Process.Kill()
			<-p.exited
		}
	})

	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, leader.Process.Pid
	must(t, cmd.Start())
	p.PID = cmd.Process.Pid
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	return p
}

// Output is what the process has printed so far.
func (p *Process) Output() string {
	text, _ := os.ReadFile(p.output)
	return string(text)
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Await waits until the process is ready, and fails the test with its output
// if it ends first or never is.
func (p *Process) Await(t testing.TB, ready func() bool) {
	t.Helper()
	if !await(func() bool { return p.Exited() || ready() }) || !ready() {
		t.Fatalf("%s did not become ready:\n%s", p.name, p.Output())
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
