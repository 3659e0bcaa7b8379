package tree

import (
	"context"
	"slices"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/sampler/proc"
)

const (
	// Grace is how long a load has between TERM and KILL.
	Grace = 10 * time.Second
	// KillTime is how long a load may take to go after KILL.
	KillTime = 10 * time.Second

	firstPause, longestPause = 2 * time.Millisecond, 100 * time.Millisecond
)

// Stop sends TERM to every family at once, and KILL to what is left after the
// grace, or as soon as ctx ends. Ask each family for its Survivors afterwards.
func (f *Forest) Stop(ctx context.Context, grace time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	// A process that appears later may be part of the winding up, so it is
	// asked only when those before it have gone.
	asked := make([][]proc.ID, len(f.families))
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		if err := f.Refresh(); err != nil {
			return err
		}
		left := false
		for i, family := range f.families {
			if !slices.ContainsFunc(asked[i], proc.ID.Alive) {
				// CONT lets a suspended process see the TERM.
				asked[i] = family.signal(syscall.SIGTERM, syscall.SIGCONT)
			}
			left = left || len(asked[i]) > 0
		}
		if !left && pause > firstPause {
			break
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return f.Kill(f.families...)
}

// Kill sends KILL to some of the forest's families until none has a living
// member, for at most KillTime.
func (f *Forest) Kill(families ...*Family) error {
	deadline := time.Now().Add(KillTime)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		if err := f.Refresh(); err != nil {
			return err
		}
		left := false
		for _, family := range families {
			if len(family.signal(syscall.SIGKILL)) > 0 {
				family.Killed, left = true, true
			}
		}
		if !left || time.Now().After(deadline) {
			return nil
		}
		time.Sleep(pause)
	}
}

// Survivors lists the pids of the members that still run.
func (f *Family) Survivors() []int {
	var pids []int
	for _, id := range f.members {
		if id.Alive() {
			pids = append(pids, id.PID)
		}
	}
	return pids
}

// signal sends the signals once to each member, and gives the living ones. It
// addresses a whole process group where the group is surely the family's,
// because that also reaches a child that is being forked.
func (f *Family) signal(signals ...syscall.Signal) (living []proc.ID) {
	ourGroup := syscall.Getpgrp()
	groups := map[int]bool{}
	for _, leader := range f.leaders {
		groups[leader] = true
	}
	sent := map[int]bool{}
	for _, id := range f.members {
		p, err := id.Describe()
		if err != nil {
			continue
		}
		if !p.Zombie {
			living = append(living, id)
		}
		if p.Session == p.PID {
			groups[p.PID] = true
		}
		target := id.PID
		if group, err := syscall.Getpgid(id.PID); err == nil && groups[group] && group > 1 && group != ourGroup {
			target = -group
		}
		if !sent[target] {
			sent[target] = true
			for _, signal := range signals {
				// A refusal shows as a survivor.
				_ = syscall.Kill(target, signal)
			}
		}
	}
	return living
}
