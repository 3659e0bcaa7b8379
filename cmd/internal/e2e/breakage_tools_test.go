package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/sampler/proc"
)

// builtOnce gives a function that builds a program into bin when it is first called, and gives its path.
func builtOnce(name, source string) func(*testing.T) string {
	build := sync.OnceValues(func() ([]byte, error) {
		return exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(bin, name), source).CombinedOutput()
	})
	return func(t *testing.T) string {
		t.Helper()
		if out, err := build(); err != nil {
			t.Fatalf("%s%v", out, err)
		}
		return filepath.Join(bin, name)
	}
}

var needPoolClient = builtOnce("poolclient", "./testdata/poolclient")

// family lists the command's live process and its descendants.
func (c *command) family() (family []proc.Process) {
	root, err := proc.Find(c.cmd.Process.Pid)
	if err != nil {
		return nil
	}
	var table proc.Table
	tree := table.Track(root.ID)
	c.w.must(table.Refresh())
	for _, id := range tree.Members() {
		if p, err := id.Describe(); err == nil && !p.Zombie {
			family = append(family, p)
		}
	}
	return family
}

// stage finds the process of one of the command's stages, if it has one just now.
func (c *command) stage(name string) (proc.ID, bool) {
	for _, p := range c.family() {
		if p.Parent == c.cmd.Process.Pid && p.Name == "soak-"+name {
			return p.ID, true
		}
	}
	return proc.ID{}, false
}

func (c *command) awaitStage(name string) (id proc.ID) {
	c.w.Helper()
	testbed.Eventually(c.w.T, "the "+name, func() (found bool) {
		id, found = c.stage(name)
		return found
	})
	return id
}

func (c *command) signalStage(name string, s syscall.Signal) {
	c.w.Helper()
	c.w.must(syscall.Kill(c.awaitStage(name).PID, s))
}

func (c *command) ended() bool {
	p, err := proc.Find(c.cmd.Process.Pid)
	return err != nil || p.Zombie
}

// hasNoDoubles insists that the log is whole, and that nothing in it is said twice.
func (w *workspace) hasNoDoubles() {
	w.Helper()
	events, seen := w.events(), map[string]bool{}
	if last := events[len(events)-1]; last.Type != "end" {
		w.Errorf("the log ends with event %d, a %s", last.Seq, last.Type)
	}
	for _, e := range events {
		var what string
		switch data := e.Data.(type) {
		case event.Reply:
			what = fmt.Sprint("the answer to ", data.Answers().To)
		case *event.Started:
			what = data.Client
		case *event.Exited:
			what = data.Client
		case *event.Fault:
			what = fmt.Sprint(data.Cycle)
		case *event.Recovery:
			what = fmt.Sprint(data.Client, " in cycle ", data.Cycle)
		case *event.Overdue:
			what = fmt.Sprint(data.Client, " in cycle ", data.Cycle)
		case *event.Notice:
			what = data.Message
		default:
			continue
		}
		if what = fmt.Sprint(e.Type, " from ", e.Source, ": ", what); seen[what] {
			w.Errorf("event %d doubles %s", e.Seq, what)
		}
		seen[what] = true
	}
}

// failures lists the client and the kind of each failure.
func (r report) failures() string {
	var failures []string
	for _, f := range r.Findings {
		if f.Status == event.StatusFailed {
			failures = append(failures, f.Client+":"+string(f.Kind))
		}
	}
	slices.Sort(failures)
	return strings.Join(slices.Compact(failures), " ")
}
