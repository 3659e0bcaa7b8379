package mcp

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/load"
)

const (
	// lastWords is how long a failed call waits to learn whether the server's death was its cause.
	lastWords = 750 * time.Millisecond
	// moment is how far apart two things may seem that happened together.
	moment = 200 * time.Millisecond
	// politeness is how long the server gets to obey the end of its input, and then TERM.
	politeness = 2 * time.Second
	// tailBytes is how much of the server's output is quoted. More is kept, so that the cut splits no secret.
	tailBytes, keptBytes = 2000, 8000
)

// server is our child. If it ends unasked, the activity fails.
type server struct {
	cmd    *exec.Cmd
	setup  *load.Setup
	pipes  *pipes // nil for an HTTP server
	output tail

	stopping sync.Once
	asked    chan struct{}
	exited   chan struct{}
	// settled is closed once its end has been judged, and reported if need be.
	settled chan struct{}
}

func startServer(command []string, stdio bool, timeout time.Duration, setup *load.Setup) (*server, error) {
	s := &server{
		cmd: exec.Command(command[0], command[1:]...), setup: setup,
		asked: make(chan struct{}), exited: make(chan struct{}), settled: make(chan struct{}),
	}
	s.output.redactor = event.NewRedactor(append(event.SecretsIn(command...), event.InheritedSecrets(os.Environ())...))
	s.cmd.SysProcAttr = childAttributes()
	s.cmd.Stdout, s.cmd.Stderr = &s.output, &s.output
	s.cmd.WaitDelay = moment // a grandchild may hold its output open
	if stdio {
		closeTheirEnds, err := s.plumb(timeout)
		if err != nil {
			return nil, err
		}
		defer closeTheirEnds()
	}
	if err := s.cmd.Start(); err != nil {
		if stdio {
			s.pipes.shut()
		}
		return nil, fmt.Errorf("cannot start the server: %w", err)
	}
	go func() {
		_ = s.cmd.Wait() // ProcessState has the outcome
		s.signal(syscall.SIGKILL)
		close(s.exited)
	}()
	go s.watch()
	return s, nil
}

func (s *server) plumb(timeout time.Duration) (closeTheirEnds func(), err error) {
	theirIn, ourOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ourIn, theirOut, err := os.Pipe()
	if err != nil {
		_, _ = theirIn.Close(), ourOut.Close()
		return nil, err
	}
	s.cmd.Stdin, s.cmd.Stdout = theirIn, theirOut
	s.pipes, err = newPipes(ourIn, ourOut, timeout)
	return func() { _, _ = theirIn.Close(), theirOut.Close() }, err
}

// signal reaches the server's whole process group, so that a wrapper leaves nothing behind.
func (s *server) signal(sig syscall.Signal) { _ = syscall.Kill(-s.cmd.Process.Pid, sig) }

func (s *server) watch() {
	defer close(s.settled)
	if s.pipes != nil {
		select {
		case <-s.exited:
		case <-s.pipes.ended:
			if !within(2*moment, s.exited) && !within(0, s.asked) {
				s.setup.Abort(fmt.Errorf("the server's stdout carries no more JSON-RPC: %w%s", s.pipes.err, s.output.quote()))
			}
		}
	}
	<-s.exited
	status, _ := s.cmd.ProcessState.Sys().(syscall.WaitStatus)
	ours := []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGINT, syscall.SIGPIPE}
	crashed := status.Signaled() && !slices.Contains(ours, status.Signal())
	if !crashed && within(0, s.asked) {
		return
	}
	// Whoever stops us may signal our child at the same time.
	orderly := status.Signal() == syscall.SIGTERM || status.ExitStatus() == 0 || status.ExitStatus() == 128+int(syscall.SIGTERM)
	if orderly && within(moment, s.setup.Stopping) {
		return
	}
	s.setup.Abort(fmt.Errorf("the server %s died (%s)%s", s.cmd.Args[0], s.cmd.ProcessState, s.output.quote()))
}

// awaitCause gives the server's death the time to be reported ahead of the failed call that it caused.
func (s *server) awaitCause() { within(lastWords, s.settled) }

// stop ends the server as the protocol says: the end of its input, then TERM, then KILL.
func (s *server) stop() {
	s.stopping.Do(func() {
		if within(0, s.exited) {
			<-s.settled // it ended before we asked
		}
		close(s.asked)
		if s.pipes != nil {
			s.pipes.shut()
			within(politeness, s.exited)
		}
		for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			if !within(0, s.exited) {
				s.signal(sig)
				within(politeness, s.exited)
			}
		}
		<-s.settled
	})
}

// within reports whether done is closed now, or within d.
func within(d time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
	case <-time.After(d):
	}
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// tail keeps the end of what is written to it.
type tail struct {
	redactor event.Redactor
	mu       sync.Mutex
	text     []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-keptBytes):]...)
	t.text = slices.Delete(t.text, 0, max(0, len(t.text)-keptBytes))
	return len(p), nil
}

// quote returns the tail as the end of a sentence, or nothing if it is empty.
func (t *tail) quote() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := t.redactor.Redact(string(t.text))
	if text = strings.TrimSpace(text[max(0, len(text)-tailBytes):]); text == "" {
		return ""
	}
	return "; its last output: " + strings.ReplaceAll(text, "\n", " | ")
}
