package launcher

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/journal"
	"github.com/soakctl/soakctl/launcher/keeper"
	"github.com/soakctl/soakctl/launcher/tree"
)

// Up adopts, or builds and starts, this machine's clients, and returns when all
// are ready. They outlive the caller. It calls progress once for each. If it
// fails or ctx ends, it stops what it started.
func Up(ctx context.Context, plan *event.Plan, progress func(event.Started)) error {
	s := newSite(plan)
	s.tidy()
	l := &launch{
		site: s, clients: plan.ClientsOn(""), journalPath: journal.Path(plan.StateDir, "up-"+rand.Text(), ""),
		owner: os.Getpid(), outlive: true, armed: &event.Armed{}, announce: progress,
	}
	if progress == nil {
		l.announce = func(event.Started) {}
	}
	err := l.run(ctx)
	if err != nil && ctx.Err() != nil && l.journal != nil {
		err = errors.Join(err, s.stop(context.WithoutCancel(ctx), l.journal, "the start was interrupted"))
	}
	return err
}

// Downed says what Down did about one client.
type Downed struct {
	Client string
	// PID is the process that was running, or 0 if none was.
	PID int
	// Killed says that TERM was not enough.
	Killed bool
	// Stale says that a pid file named no running process of the client, and was removed.
	Stale bool
	// Err is why the client may still be running.
	Err error
}

// String gives one line for the user.
func (d Downed) String() string {
	switch {
	case d.Err != nil:
		return d.Err.Error()
	case d.PID != 0 && d.Killed:
		return fmt.Sprintf("%s: stopped (pid %d), with KILL because TERM was not enough", d.Client, d.PID)
	case d.PID != 0:
		return fmt.Sprintf("%s: stopped (pid %d)", d.Client, d.PID)
	case d.Stale:
		return d.Client + ": not running; removed its stale pid file"
	}
	return d.Client + ": not running"
}

// Down stops this machine's clients, whoever started them, all at once and with
// their children. If ctx ends, they are killed at once. The error joins the results' own.
func Down(ctx context.Context, plan *event.Plan) ([]Downed, error) {
	s := newSite(plan)
	journals := journal.All(plan.StateDir)
	clients := plan.ClientsOn("")
	results := make([]Downed, len(clients))
	families := make([]*tree.Family, len(clients))
	named := make([]int, len(clients))
	var forest tree.Forest
	for i, c := range clients {
		pid, _, err := keeper.ReadPIDFile(s.pidFile(c.Name))
		named[i] = pid
		results[i] = Downed{Client: c.Name, Stale: !errors.Is(err, fs.ErrNotExist)}
		// What an earlier launch left behind goes too.
		var roots []tree.Root
		for _, j := range journals {
			if load := j.Loads[c.Name]; load != nil {
				roots = append(roots, load.Root)
			}
		}
		var found *standing
		if found, results[i].Err = s.find(c.Name, journals); found != nil && found.journal == nil {
			roots = append(roots, tree.Root{ID: found.id})
		}
		for _, root := range roots {
			if root.ID.Alive() {
				results[i].PID, results[i].Stale = root.ID.PID, false
			}
		}
		families[i] = forest.Add(roots...)
	}
	failures := []error{forest.Stop(ctx, tree.Grace)}
	for i := range results {
		r := &results[i]
		r.Killed = families[i].Killed
		if r.Err = errors.Join(r.Err, checkGone(r.Client, families[i])); r.Err == nil {
			keeper.RemovePIDFile(s.pidFile(r.Client), named[i])
		}
		failures = append(failures, r.Err)
	}
	// A keeper without a load stays only for orphans that no client could be blamed for.
	for _, j := range journals {
		if j.Launched && !slices.ContainsFunc(j.Roots(), func(root tree.Root) bool { return root.ID.Alive() }) {
			dismiss(ctx, j)
		}
	}
	s.tidy()
	return results, errors.Join(failures...)
}
