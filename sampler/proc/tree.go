package proc

import (
	"cmp"
	"slices"
)

// Table is the machine's list of processes, which any number of trees share.
// The zero value is empty until Refresh.
type Table struct {
	entries map[int]*entry
	// kin lists, by pid, the processes that had it as parent or session when first seen.
	kin map[int][]*entry
	// round counts refreshes, and version those that found a change.
	round, version uint64
}

type entry struct {
	Process
	// stamp changes when the pid passes to another process.
	stamp uint64
	round uint64
}

// Refresh lists the processes again, and reads only those that are new.
func (t *Table) Refresh() error {
	if t.entries == nil {
		t.entries = map[int]*entry{}
	}
	t.round++
	changed := false
	err := listProcesses(func(pid int, stamp uint64) {
		if e := t.entries[pid]; e != nil && e.stamp == stamp {
			e.round = t.round
		} else if p, err := Find(pid); err == nil {
			t.entries[pid] = &entry{Process: p, stamp: stamp, round: t.round}
			changed = true
		}
	})
	if err != nil {
		return err
	}
	for pid, e := range t.entries {
		if e.round != t.round {
			delete(t.entries, pid)
			changed = true
		}
	}
	if changed {
		t.version++
		t.kin = map[int][]*entry{}
		for _, e := range t.entries {
			t.kin[e.Parent] = append(t.kin[e.Parent], e)
			if e.Session != e.Parent {
				t.kin[e.Session] = append(t.kin[e.Session], e)
			}
		}
	}
	return nil
}

// IDs lists every process as of the last Refresh, in no order.
func (t *Table) IDs() []ID {
	ids := make([]ID, 0, len(t.entries))
	for _, e := range t.entries {
		ids = append(ids, e.ID)
	}
	return ids
}

// Tree follows a process and all that it started: its descendants, the members
// of a session that one of them leads, and whatever was once seen among those.
type Tree struct {
	table   *Table
	root    ID
	members []ID
	// sessions are those that a member leads or led, and that are not yet empty.
	// The system does not hand out such a number as a pid.
	sessions map[int]bool
	version  uint64
}

// Track begins to follow a process. Orphans in its session are found only if
// the process still exists now, if only as a zombie: later its pid proves nothing.
func (t *Table) Track(root ID) *Tree {
	tree := &Tree{table: t, root: root}
	if p, err := root.Describe(); err == nil && p.Session == root.PID {
		tree.sessions = map[int]bool{root.PID: true}
	}
	return tree
}

// Members lists the tree as of the table's last Refresh, zombies included: the
// root first while it exists, then the oldest first. The caller must not change the list.
func (t *Tree) Members() []ID {
	if t.version != t.table.version {
		t.version = t.table.version
		t.gather()
	}
	return t.members
}

func (t *Tree) gather() {
	var members []ID
	seen := map[int]bool{}
	admit := func(id ID) {
		if e := t.table.entries[id.PID]; e != nil && e.ID == id && !seen[id.PID] {
			seen[id.PID] = true
			members = append(members, id)
		}
	}
	admit(t.root)
	rooted := len(members)
	for _, id := range t.members {
		admit(id)
	}
	for session := range t.sessions {
		if t.table.entries[session] != nil && !seen[session] {
			delete(t.sessions, session)
			continue
		}
		for _, e := range t.table.kin[session] {
			if e.Session == session {
				admit(e.ID)
			}
		}
	}
	var sessions map[int]bool
	for i := 0; i < len(members); i++ {
		member := t.table.entries[members[i].PID]
		if member.Session == member.PID || t.sessions[member.Session] {
			if sessions == nil {
				sessions = map[int]bool{}
			}
			sessions[member.Session] = true
		}
		for _, e := range t.table.kin[member.PID] {
			// An older process is the child of an earlier holder of the pid.
			if e.Start >= member.Start {
				admit(e.ID)
			}
		}
	}
	// The table may have seen the root before it had made its session, or not yet at all.
	if t.sessions[t.root.PID] && sessions == nil && (rooted == 1 || t.root.Alive()) {
		sessions = map[int]bool{t.root.PID: true}
	}
	slices.SortFunc(members[rooted:], func(a, b ID) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.PID, b.PID))
	})
	t.members, t.sessions = members, sessions
}

// Family lists a process's tree once, as Tree.Members does.
func Family(root ID) ([]ID, error) {
	var table Table
	tree := table.Track(root)
	if err := table.Refresh(); err != nil {
		return nil, err
	}
	return tree.Members(), nil
}
