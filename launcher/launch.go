package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/journal"
	"github.com/soakctl/soakctl/launcher/keeper"
	"github.com/soakctl/soakctl/sampler/proc"
)

// pollTime is the pace of waiting on another process.
const pollTime = 20 * time.Millisecond

// launch is one start of a host's clients. All that it has done is in its
// journal, so it can be carried out again and then does only the rest.
type launch struct {
	site
	clients []event.Client
	// journalPath is where this start's keeper writes.
	journalPath string
	owner       int
	outlive     bool
	armed       *event.Armed
	// disturbed says that faults will follow, so that a client must be connected.
	disturbed bool
	// known holds the clients that an earlier attempt announced.
	known    map[string]event.Started
	announce func(event.Started)

	journal *journal.Journal
	members []*member
}

// run gets every client ready. If it fails, it stops what it started. If ctx
// ends, it leaves that to the caller.
func (l *launch) run(ctx context.Context) (err error) {
	if l.journal, err = awaitKeeper(ctx, l.journalPath); err != nil {
		return fmt.Errorf("cannot use the state folder: %w", err)
	}
	if stopping := l.journal.Stopping; stopping != nil {
		err = errors.New(stopping.Reason)
	} else if err = l.start(ctx); err == nil {
		err = l.awaitReady(ctx)
	}
	if err = l.redactor.RedactError(err); err != nil && ctx.Err() == nil {
		err = errors.Join(err, l.stop(ctx, l.journal, err.Error()))
	}
	return err
}

// awaitKeeper opens a journal, and waits until its keeper, if it has one, has named itself.
func awaitKeeper(ctx context.Context, path string) (*journal.Journal, error) {
	j, err := journal.Open(path)
	for err == nil && j.Kept && j.Keeper == nil {
		if err = pause(ctx, pollTime/4); err == nil {
			err = j.Refresh()
		}
	}
	return j, err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// start adopts the clients that run, and has a keeper start the rest.
func (l *launch) start(ctx context.Context) error {
	lock, err := l.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	missing, err := l.adopt()
	if err != nil {
		return err
	}
	if len(missing) > 0 && l.journal.Keeper == nil {
		if err := l.startKeeper(ctx, missing); err != nil {
			return err
		}
	}
	for _, m := range l.members {
		l.announce(m.Started)
	}
	for len(missing) > 0 || l.journal.Keeper != nil && !l.journal.Launched {
		if missing, err = l.collect(missing); err != nil {
			return err
		}
		if err := errors.Join(pause(ctx, pollTime), l.journal.Refresh()); err != nil {
			return err
		}
	}
	return nil
}

// takeTurn keeps two starts in one state folder from both starting a client.
func (l *launch) takeTurn(ctx context.Context) (*os.File, error) {
	dir := journal.Dir(l.plan.StateDir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot write in the state folder: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(dir, "start.lock"), os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, fmt.Errorf("cannot write in the state folder: %w", err)
	}
	for errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		if err := pause(ctx, pollTime); err != nil {
			return nil, errors.Join(err, lock.Close())
		}
	}
	return lock, nil
}

// adopt makes members of the clients that others started, and gives the rest.
func (l *launch) adopt() (missing []event.Client, err error) {
	journals := journal.All(l.plan.StateDir)
	for _, c := range l.clients {
		if started := l.known[c.Name]; started.Adopted {
			l.members = append(l.members, newMember(started, journals))
			continue
		}
		found, err := l.running(c, journals)
		if err != nil {
			return nil, err
		}
		if found == nil {
			missing = append(missing, c)
			continue
		}
		if l.disturbed && l.plan.Faults.Proxied() {
			return nil, fmt.Errorf("%s is already running (pid %d), so it is behind no proxy and the faults cannot reach it: "+
				"stop it and let the run start it, or use --faults socket, management or command", c.Name, found.id.PID)
		}
		// `-- python a.py` and `-- python b.py` make clients of one name, and neither prints samples that would tell.
		if !c.Samples && len(c.Command) > 0 && found.journal != nil && found.journal.Loads[c.Name].Digest != digestOf(c) {
			return nil, fmt.Errorf("%s is already running (pid %d) with another command: stop it with `soakctl loads down`, or give this client another name", c.Name, found.id.PID)
		}
		l.members = append(l.members, newMember(l.adopted(c, found), journals))
	}
	return missing, nil
}

// running finds a client's process, unless this start's own keeper made it.
func (l *launch) running(c event.Client, journals []*journal.Journal) (*standing, error) {
	if c.PID != 0 {
		process, err := proc.Find(c.PID)
		if err != nil || process.Zombie {
			return nil, fmt.Errorf("%s: no running process has the pid %d", c.Name, c.PID)
		}
		return &standing{id: process.ID}, nil
	}
	found, err := l.find(c.Name, journals)
	if found == nil || l.journal.Keeper == nil {
		return found, err
	}
	// The keeper may have started it since the journals were read. It records a load before it writes the pid file.
	if err := l.journal.Refresh(); err != nil {
		return nil, err
	}
	if own := l.journal.Loads[c.Name]; own != nil && own.ID == found.id {
		return nil, nil
	}
	return found, nil
}

func (l *launch) adopted(c event.Client, found *standing) event.Started {
	started := event.Started{Client: c.Name, PID: found.id.PID, Start: found.id.Start, Adopted: true}
	if c.PID == 0 {
		started.Output = l.output(c.Name)
		if found.journal != nil {
			started.Offset = found.journal.Loads[c.Name].Begins()
		} else if info, err := os.Stat(started.Output); err == nil {
			started.Offset = info.Size()
		}
	}
	if found.journal != nil && found.journal.Kept {
		started.Keeper = found.journal.Keeper.Address
	}
	return started
}

func (l *launch) startKeeper(ctx context.Context, clients []event.Client) error {
	limits, err := keeper.LimitsFor(len(clients))
	if err != nil {
		return err
	}
	owner, err := proc.Find(l.owner)
	if err != nil {
		return fmt.Errorf("cannot find soakctl's own process %d: %w", l.owner, err)
	}
	orders := keeper.Orders{Owner: owner.ID, Outlive: l.outlive, Limits: limits}
	checks := checker{activities: map[string]bool{}}
	for _, c := range clients {
		order, err := l.order(c, l.armed)
		if err == nil {
			err = checks.check(ctx, c, order)
		}
		if err != nil {
			return fmt.Errorf("%s cannot start: %w", c.Name, err)
		}
		orders.Loads = append(orders.Loads, order)
	}
	program, err := Beside(bus.Program(event.Launcher))
	if err != nil {
		return err
	}
	if err := keeper.Start(program, l.journalPath, orders); err != nil {
		return err
	}
	l.journal, err = awaitKeeper(ctx, l.journalPath)
	if err == nil && l.journal.Keeper == nil {
		return fmt.Errorf("the loads' keeper ended at once: is the disk of %s full, or %s from another build?", l.plan.StateDir, program)
	}
	return err
}

// collect makes members of the clients that the keeper has started by now, and gives the rest.
func (l *launch) collect(clients []event.Client) ([]event.Client, error) {
	j := l.journal
	if failed := j.Failed; failed != nil {
		var lines []string
		if failed.Build {
			lines = l.tail(l.buildLog(failed.Client), 0)
		}
		return nil, fmt.Errorf("%s %s%s", failed.Client, failed.Reason, quote(lines, l.buildLog(failed.Client)))
	}
	var missing []event.Client
	for _, c := range clients {
		load := j.Loads[c.Name]
		if load == nil {
			missing = append(missing, c)
			continue
		}
		m := &member{journal: j, Started: event.Started{
			Client: c.Name, PID: load.ID.PID, Start: load.ID.Start,
			Output: l.output(c.Name), Offset: load.Offset, Keeper: j.Keeper.Address,
		}}
		l.members = append(l.members, m)
		l.announce(m.Started)
	}
	switch {
	case j.Launched && len(missing) > 0:
		return nil, fmt.Errorf("%s was running when the launch began, and has ended", missing[0].Name)
	case !j.Launched && !j.Kept:
		return nil, fmt.Errorf("the loads' keeper ended before it had started them all: was it killed, or is the disk of %s full?", l.plan.StateDir)
	}
	return missing, nil
}
