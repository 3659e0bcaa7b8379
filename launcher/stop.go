package launcher

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/journal"
	"github.com/soakctl/soakctl/launcher/keeper"
	"github.com/soakctl/soakctl/launcher/tree"
)

// keeperTime is how long a keeper has to stop its loads before that is done for it.
const keeperTime = tree.Grace + 3*time.Second

// Release stops whatever a run started and does not keep, and checks that it is
// gone. It needs neither the bus nor the run's keeper. If ctx ends, the loads
// lose their ten seconds and are killed at once.
func Release(ctx context.Context, plan *event.Plan, run string) error {
	s := newSite(plan)
	var failures []error
	for _, j := range journal.All(plan.StateDir) {
		if !j.Of(run) {
			continue
		}
		// A launch that did not get as far as starting every load is not kept.
		if plan.Keep && j.Launched && j.Stopping == nil {
			continue
		}
		if err := s.stop(ctx, j, "the run has ended"); err != nil {
			failures = append(failures, err)
		} else {
			j.Remove()
		}
	}
	s.tidy()
	return errors.Join(failures...)
}

// tidy removes the journals that nobody needs.
func (s site) tidy() {
	for _, j := range journal.All(s.plan.StateDir) {
		// One without a keeper may be in the making.
		if j.Keeper != nil && j.Spent() {
			j.Remove()
		}
	}
}

// stop ends all that a keeper started. It asks the keeper, to which asking
// twice is the same as once, and then checks, and does the rest, itself.
func (s site) stop(ctx context.Context, j *journal.Journal, reason string) error {
	if err := j.Refresh(); err != nil || j.Keeper == nil && !j.Kept {
		return err
	}
	// A full disk must not keep the loads running.
	_ = j.MarkStopping(reason)
	var forest tree.Forest
	families := map[string]*tree.Family{}
	follow := func() {
		for client, load := range j.Loads {
			if families[client] == nil {
				families[client] = forest.Add(load.Root)
			}
		}
	}
	// First while their sessions can still be told, then for any that were being started.
	follow()
	grace := tree.Grace
	if !dismiss(ctx, j) {
		grace = 0
	}
	follow()
	if j.Building != nil {
		families[j.Building.Client] = forest.Add(j.Building.Root)
	}
	if j.Kept && j.Keeper != nil {
		families[keeper.Name] = forest.Add(tree.Root{ID: j.Keeper.ID})
	}
	failures := []error{forest.Stop(ctx, grace)}
	for client, family := range families {
		if err := checkGone(client, family); err != nil {
			failures = append(failures, err)
		} else if load := j.Loads[client]; load != nil {
			keeper.RemovePIDFile(s.pidFile(client), load.ID.PID)
		}
	}
	return errors.Join(failures...)
}

// dismiss has a keeper stop its loads, and reports whether it has gone.
func dismiss(ctx context.Context, j *journal.Journal) bool {
	ctx, cancel := context.WithTimeout(ctx, keeperTime)
	defer cancel()
	for asked := false; j.Refresh() == nil && j.Kept; {
		if !asked && j.Keeper != nil && j.Keeper.ID.Alive() {
			asked = true
			_ = syscall.Kill(j.Keeper.ID.PID, syscall.SIGTERM)
			_ = syscall.Kill(j.Keeper.ID.PID, syscall.SIGCONT)
		}
		if pause(ctx, pollTime/2) != nil {
			_ = j.Refresh()
			break
		}
	}
	return !j.Kept
}

func checkGone(client string, family *tree.Family) error {
	if pids := family.Survivors(); len(pids) > 0 {
		return fmt.Errorf("%s would not stop: pid %d is still running after KILL; it may be another user's, or stuck in the kernel", client, pids[0])
	}
	return nil
}
