package judge

import (
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// family is the record of a tree under the drift gate, which judges the parent
// and each child by itself.
type family struct {
	parent member
	lines  []*line
	// readings counts all of them, the warm-up's too.
	readings int
	// zombies says that the latest reading found a child that was dead and unreaped.
	zombies bool
	// inferred follows an imported child as a succession of lifetimes. A CSV has
	// no pids, so a replacement shows only as a fall in what the child holds.
	inferred line
	// managed says that a runtime starts the parent's threads.
	managed bool
	// median is the client's p50 latency and lag the machine's, in milliseconds.
	median, lag latency
}

// line is one place in the tree, and the processes that have held it in turn.
type line struct {
	name    string
	current *member
	// managed says that a runtime starts the process's threads.
	managed bool
	// lifetimes counts the processes, and steady the readings after the warm-up.
	lifetimes, steady int
	// seen is the family's count of readings when the place was last filled.
	seen int
	// seenAt is the time of that reading, and replacedAt of the first replacement.
	seenAt, replacedAt moment
	// ended sums up the earlier lifetimes, by kind of resource.
	ended map[event.Kind]tally
}

func (f *family) read(r *event.ClientReading, s *slot, run *run) {
	f.readings++
	parent, children := split(r)
	f.parent.read(parent, r.JVM, s)
	f.managed = f.managed || r.Runtime != "" || r.JVM != nil && (len(children) == 0 || r.JVM.PID == parent.PID)
	f.median.add(r.P50Ms, s)
	f.lag.add(r.LagMs, s)
	f.zombies = len(children)+1 < min(r.Processes, event.MaxTree)

	var newcomers []event.Process
	for _, p := range children {
		if p.RSSKB == nil && p.Descriptors == nil && p.Threads == nil {
			continue
		}
		i := slices.IndexFunc(f.lines, func(l *line) bool { return l.current.identity == identity{p.PID, p.Start} })
		if i < 0 {
			newcomers = append(newcomers, p)
			continue
		}
		f.lines[i].read(p, r.JVM, s, f.readings)
	}
	// Only now is it known which places have fallen vacant.
	for _, p := range newcomers {
		i := slices.IndexFunc(f.lines, func(l *line) bool { return l.name == p.Name && l.seen < f.readings })
		if i < 0 && len(f.lines) == 2*event.MaxTree {
			continue
		}
		if i < 0 {
			i, f.lines = len(f.lines), append(f.lines, &line{})
		}
		f.lines[i].succeed(p, s, run)
		f.lines[i].read(p, r.JVM, s, f.readings)
	}
	if run.imported() && len(children) == 1 {
		if f.inferred.current == nil || f.inferred.current.shrankTo(children[0].Usage, run.plan.Limits) {
			f.inferred.succeed(children[0], s, run)
		}
		f.inferred.read(children[0], nil, s, f.readings)
	}
}

// shrankTo reports whether a fall is so large that the growth before it would
// have been a breach, and is not the flicker of one or two connections.
func (m *member) shrankTo(now event.Usage, limits event.Limits) bool {
	return now.RSSKB != nil && float64(*now.RSSKB)*limits.MemoryFactor < m.memory.end.Y ||
		now.Descriptors != nil && float64(*now.Descriptors)+float64(limits.Descriptors)+2 < m.descriptors.end.Y
}

func (l *line) read(p event.Process, heap *event.JVM, s *slot, reading int) {
	l.current.read(p, heap, s)
	l.managed = l.managed || p.Runtime != "" || heap != nil && heap.PID == p.PID
	l.name, l.seen, l.seenAt = l.current.name, reading, moment{seconds: s.point.Seconds}
	if s.place == inSteady {
		l.steady++
	}
}

func (l *line) succeed(p event.Process, s *slot, run *run) {
	if l.current != nil {
		l.ended = l.tallies(run)
	}
	if l.lifetimes == 1 {
		l.replacedAt = moment{seconds: s.point.Seconds}
	}
	l.current = &member{identity: identity{p.PID, p.Start}}
	l.lifetimes++
}

// stable reports whether one process has held the place since the warm-up.
func (l *line) stable() bool { return l.steady > 0 && l.current.threads.count == l.steady }

func (f *family) parts(r *run) []event.Part {
	parent := event.Part{Role: event.Parent, Name: f.parent.name, Lifetimes: 1}
	parent.Before, parent.After = f.parent.figures(r)
	parts := []event.Part{parent}
	for _, l := range f.lines {
		if l.steady == 0 {
			continue
		}
		part := event.Part{Role: event.Child, Name: l.name, Lifetimes: l.lifetimes}
		part.Before, part.After = l.current.figures(r)
		if !l.stable() {
			tallies := l.tallies(r)
			tallies[event.Memory].typical(&part.Before.RSSKB, &part.After.RSSKB)
			tallies[event.Descriptors].typical(&part.Before.Descriptors, &part.After.Descriptors)
			tallies[event.Threads].typical(&part.Before.Threads, &part.After.Threads)
		}
		parts = append(parts, part)
	}
	return parts
}
