package conductor

import (
	"iter"
	"maps"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// debt is a command that a stage has yet to answer.
type debt struct {
	command event.Type
	seq     uint64
	limit   time.Duration
	due     time.Time
	// missed counts the times that its time has run out.
	missed int
}

// debts holds each source's latest unanswered command. A stage answers in
// order, so the answer to that one settles the earlier ones too.
type debts map[event.Source]*debt

func (ds debts) add(source event.Source, command event.Type, seq uint64, limit time.Duration) {
	d := &debt{command: command, seq: seq, limit: limit, due: time.Now().Add(limit)}
	// Asking a silent stage again does not give it more time.
	if earlier := ds[source]; earlier != nil && earlier.command == command {
		d.due = earlier.due
	}
	ds[source] = d
}

// settle reports whether the reply was the one owed, or to a command that replaced it.
// An earlier one still shows that the stage is at work.
func (ds debts) settle(source event.Source, reply event.Reply) bool {
	d := ds[source]
	if d != nil && reply.Answers().To >= d.seq {
		delete(ds, source)
		return true
	}
	ds.extend(source)
	return false
}

// extend starts a source's time again.
func (ds debts) extend(source event.Source) {
	if d := ds[source]; d != nil {
		d.due = time.Now().Add(d.limit)
	}
}

func (ds debts) forgive(host string) {
	maps.DeleteFunc(ds, func(source event.Source, _ *debt) bool { return source.Host() == host })
}

func (ds debts) owedBy(stage event.Stage) bool {
	for source := range ds {
		if source.Stage() == stage {
			return true
		}
	}
	return false
}

// overdue yields the debts whose time has run out, and starts their time again.
func (ds debts) overdue() iter.Seq2[event.Source, *debt] {
	return func(yield func(event.Source, *debt) bool) {
		for source, d := range ds {
			if time.Now().After(d.due) {
				d.missed++
				ds.extend(source)
				if !yield(source, d) {
					return
				}
			}
		}
	}
}
