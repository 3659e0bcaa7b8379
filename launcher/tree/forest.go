// Package tree finds all the processes of a load, and stops them.
// It reads and writes no events.
package tree

import (
	"os"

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
}

// Family is the processes that stem from some roots. It never holds this process.
type Family struct {
	trees []*proc.Tree
	// leaders are the pids of the roots that we made session leaders.
	leaders []int
	members []proc.ID
	// Killed says that Stop had to use KILL.
	Killed bool
}

// Add begins to follow a family.
func (f *Forest) Add(roots ...Root) *Family {
	family := &Family{}
	for _, root := range roots {
		family.trees = append(family.trees, f.table.Track(root.ID))
		if root.Mark != "" {
			family.leaders = append(family.leaders, root.ID.PID)
		}
	}
	f.families = append(f.families, family)
	return family
}

// Refresh brings every family's members up to date.
func (f *Forest) Refresh() error {
	if err := f.table.Refresh(); err != nil {
		return err
	}
	for _, family := range f.families {
		family.gather()
	}
	return nil
}

// Members lists the family as of the last Refresh, zombies included.
func (f *Family) Members() []proc.ID { return f.members }

func (f *Family) gather() {
	f.members = nil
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
