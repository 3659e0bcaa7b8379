// Package tree finds all the processes of a load, and stops them.
// It reads and writes no events.
package tree

import (
	"os"
	"slices"

	"github.com/soakctl/soakctl/sampler/proc"
)

// MarkVariable holds a Root's Mark in the environment of the load's processes.
const MarkVariable = "SOAK_MARK"

// Root is a load's first process.
type Root struct {
	ID proc.ID `json:"id"`
	// Mark is unique to a launch of ours. It gives away a process that has
	// left both its parent and its session.
	Mark string `json:"mark,omitempty"`
}

// Forest follows the families of many loads with one look at the process table.
// The zero value is empty. It is not safe for concurrent use.
type Forest struct {
	table    proc.Table
	families []*Family
	// marked is by mark, and oldest is the earliest start among the marked roots.
	marked map[string]*Family
	oldest uint64
	// looks counts how often each process of no family was asked for its mark.
	looks map[proc.ID]int
}

// Family is the processes that stem from some roots. It never holds this process.
type Family struct {
	// trees has one for each root, and one for each process that only its mark gave away.
	trees []*proc.Tree
	roots int
	// leaders are the pids of the roots that we made session leaders.
	leaders []int
	members []proc.ID
	// Killed says that Stop had to use KILL.
	Killed bool
}

// Add begins to follow a family.
func (f *Forest) Add(roots ...Root) *Family {
	family := &Family{roots: len(roots)}
	for _, root := range roots {
		family.trees = append(family.trees, f.table.Track(root.ID))
		if root.Mark == "" {
			continue
		}
		if f.marked == nil {
			f.marked, f.oldest = map[string]*Family{}, root.ID.Start
		}
		f.marked[root.Mark], f.oldest = family, min(f.oldest, root.ID.Start)
		family.leaders = append(family.leaders, root.ID.PID)
	}
	f.families = append(f.families, family)
	return family
}

// Refresh brings every family's members up to date.
func (f *Forest) Refresh() error {
	if err := f.table.Refresh(); err != nil {
		return err
	}
	claimed := map[int]bool{}
	for _, family := range f.families {
		family.gather()
		for _, id := range family.members {
			claimed[id.PID] = true
		}
	}
	if f.marked != nil {
		for family := range f.claimStrays(claimed) {
			family.gather()
		}
	}
	return nil
}

// claimStrays gives each marked process to its family, and lists those that grew.
func (f *Forest) claimStrays(claimed map[int]bool) map[*Family]bool {
	// Twice, because a process has no environment for a moment of an exec.
	const mostLooks = 2
	grown, looks := map[*Family]bool{}, map[proc.ID]int{}
	for _, id := range f.table.IDs() {
		if claimed[id.PID] || id.Start < f.oldest {
			continue
		}
		if looks[id] = f.looks[id]; looks[id] == mostLooks {
			continue
		}
		looks[id]++
		if family := f.marked[id.Getenv(MarkVariable)]; family != nil {
			family.trees, grown[family] = append(family.trees, f.table.Track(id)), true
		}
	}
	f.looks = looks
	return grown
}

// Members lists the family as of the last Refresh, zombies included.
func (f *Family) Members() []proc.ID { return f.members }

func (f *Family) gather() {
	strays := slices.DeleteFunc(f.trees[f.roots:], func(t *proc.Tree) bool { return len(t.Members()) == 0 })
	f.trees, f.members = f.trees[:f.roots+len(strays)], nil
	seen := map[int]bool{self: true}
	for _, tree := range f.trees {
		for _, id := range tree.Members() {
			if !seen[id.PID] {
				seen[id.PID] = true
				f.members = append(f.members, id)
			}
		}
	}
}

var self = os.Getpid()
