package judge

import (
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// Opinion answers a fast run's question from the events so far. It changes
// nothing, and an unknown question gets a no.
func (f *Fold) Opinion(question event.Question) bool {
	holds := map[event.Question]func(*client) bool{
		event.AskSettled: (*client).settled,
		event.AskDoomed:  (*client).doomed,
		event.AskClear:   (*client).clear,
	}[question]
	if holds == nil || len(f.clients) == 0 {
		return false
	}
	return !slices.ContainsFunc(f.clients, func(c *client) bool { return !holds(c) })
}

func (c *client) out() bool { return c.died() || c.life.lost != nil }

func (c *client) settled() bool { return c.out() || c.warmup.calm() }

// doomed counts a suspect as a failure only after the final readings, because
// it is the kind of finding that more cycles may clear.
func (c *client) doomed() bool {
	if c.phase == event.PhaseFinal {
		return anyFailed(c.strictly(c.findings(asRecorded)))
	}
	return anyFailed(c.findings(asHeld))
}

// clear ignores a client that no wait can help.
func (c *client) clear() bool { return c.out() || len(c.findings(asLatest)) == 0 }

// warmup follows how long a client's figures have held still.
type warmup struct {
	// level is the highest of each figure when the stillness began.
	memory, descriptors, threads, processes float64
	since, now                              float64
	readings                                int
}

const (
	calmSeconds  = 2
	calmReadings = 4
	// calmMemory is the factor by which memory may creep and still be calm.
	calmMemory = 1.02
)

// read starts the wait again at each new high, so that figures that only
// flicker below their highs count as still.
func (w *warmup) read(r *event.ClientReading, seconds float64) {
	w.now = seconds
	if r.RSSKB == nil || r.Descriptors == nil || r.Threads == nil {
		w.readings = 0
		return
	}
	memory, descriptors, threads := float64(*r.RSSKB), float64(*r.Descriptors), float64(*r.Threads)
	if heap := r.JVM; heap != nil && heap.HeapResidentKB != nil {
		memory -= float64(*heap.HeapResidentKB)
	}
	processes := float64(r.Processes)
	if w.readings == 0 || memory > calmMemory*w.memory || descriptors > w.descriptors || threads > w.threads || processes > w.processes {
		*w = warmup{
			memory: max(w.memory, memory), descriptors: max(w.descriptors, descriptors),
			threads: max(w.threads, threads), processes: max(w.processes, processes),
			since: seconds, now: seconds,
		}
	}
	w.readings++
}

func (w *warmup) calm() bool { return w.readings >= calmReadings && w.now-w.since >= calmSeconds }
