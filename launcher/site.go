package launcher

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/journal"
	"github.com/soakctl/soakctl/launcher/keeper"
	"github.com/soakctl/soakctl/sampler/proc"
)

// site is a plan's state folder.
type site struct {
	plan     *event.Plan
	redactor event.Redactor
}

func newSite(plan *event.Plan) site {
	return site{plan: plan, redactor: event.NewRedactor(append(plan.Secrets(), event.InheritedSecrets(os.Environ())...))}
}

func (s site) pidFile(client string) string { return s.file("workload-" + client + ".pid") }

func (s site) output(client string) string { return s.file("workload-" + client + ".jsonl") }

func (s site) buildLog(client string) string { return s.file("build-" + client + ".log") }

func (s site) file(name string) string { return filepath.Join(s.plan.StateDir, name) }

// standing is a client's running process.
type standing struct {
	id proc.ID
	// journal is that of its keeper, or nil if another tool started it.
	journal *journal.Journal
}

// fileTimeSlack allows for file systems that keep whole seconds, and for the
// others' coarse clock.
func fileTimeSlack(written time.Time) time.Duration {
	if written.Nanosecond() == 0 {
		return 2 * time.Second
	}
	return 250 * time.Millisecond
}

// find gives the live process that a client's pid file names, or nil. A
// stranger who has inherited the pid is never taken for it.
func (s site) find(client string, journals []*journal.Journal) (*standing, error) {
	pid, written, err := keeper.ReadPIDFile(s.pidFile(client))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", client, err)
	}
	if pid == 0 {
		return nil, nil
	}
	process, err := proc.Find(pid)
	if err != nil || process.Zombie {
		return nil, nil
	}
	recorded := false
	for _, j := range journals {
		if load := j.Loads[client]; load != nil && load.ID == process.ID {
			return &standing{id: process.ID, journal: j}, nil
		} else if load != nil && load.ID.PID == pid {
			recorded = true
		}
	}
	if recorded || process.StartedAt().After(written.Add(fileTimeSlack(written))) {
		return nil, nil
	}
	return &standing{id: process.ID}, nil
}
