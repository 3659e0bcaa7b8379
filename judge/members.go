package judge

import (
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// identity tells a process from a later one with the same pid.
type identity struct {
	pid   int
	start uint64
}

// member is one process of a client's tree.
type member struct {
	identity
	name string
	usage
	jvm jvm
}

func (m *member) read(p event.Process, heap *event.JVM, s *slot) {
	if p.Name != "" {
		m.name = p.Name
	}
	m.add(p.Usage, s)
	// A reading without a tree gives no pid, and the JVM is then its only process.
	if heap != nil && p.RSSKB != nil && (heap.PID == p.PID || p.PID == 0) {
		m.jvm.hold(*p.RSSKB, heap, s)
	}
}

// resourcesAs lists what the process holds, in its place in the tree.
func (m *member) resourcesAs(role event.Role) []resource {
	all := m.jvm.replace(m.resources())
	for i := range all {
		all[i].role, all[i].process = role, m.name
	}
	return all
}

// split gives a reading's first process and its descendants.
func split(r *event.ClientReading) (event.Process, []event.Process) {
	if len(r.Tree) == 0 {
		return event.Process{Usage: r.Usage}, nil
	}
	return r.Tree[0], r.Tree[1:]
}

// members holds the baseline and final figures of each process, so that a
// small process's leak is not lost in a large tree's totals.
type members struct {
	first    member
	children []*member
	// several says that the tree has had more than one process.
	several bool
}

func (m *members) read(r *event.ClientReading, s *slot) {
	if s.place != inBaseline && s.place != inFinal && s.place != inCooldown {
		return
	}
	first, children := split(r)
	m.first.read(first, r.JVM, s)
	for _, p := range children {
		m.several = true
		id := identity{p.PID, p.Start}
		i := slices.IndexFunc(m.children, func(known *member) bool { return known.identity == id })
		if i < 0 {
			if s.place != inBaseline || len(m.children) >= 2*event.MaxTree {
				continue
			}
			i, m.children = len(m.children), append(m.children, &member{identity: id})
		}
		m.children[i].read(p, r.JVM, s)
	}
}

func (m *members) resume() {
	for _, r := range m.all() {
		r.track.resume()
	}
}

func (m *members) all() []resource {
	all := m.first.resourcesAs(event.Parent)
	for _, child := range m.children {
		all = append(all, child.resourcesAs(event.Child)...)
	}
	return all
}

// lasting lists the resources of the processes that have lived throughout.
func (m *members) lasting(v view) []resource {
	if !m.several || v == asHeld {
		return nil
	}
	newest := m.first.threads.end.Seconds
	return slices.DeleteFunc(m.all(), func(r resource) bool { return r.track.end.Seconds < newest })
}
