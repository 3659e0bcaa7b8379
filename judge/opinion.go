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

// doomed is asked after every cycle, so it heeds only the failures that more
// cycles cannot clear. Each further look at a weaker one would be one more
// chance to fail a healthy client.
func (c *client) doomed() bool {
	v := asHeld
	if c.phase == event.PhaseFinal {
		v = asRecorded
	}
	return slices.ContainsFunc(c.findings(v), func(f event.Finding) bool {
		switch {
		case f.Status != event.StatusFailed:
			return false
		case f.Rule == trendRule:
			return c.outgrewAnyPool(f.Kind, v)
		case f.Rule == allowanceRule && v == asHeld:
			return c.explained()
		}
		return true
	})
}

// decisive is how many times the material growth a trend must show to end a run.
const decisive = 4

// outgrewAnyPool reports whether a trend may end the run. A pool that is filling
// looks like a leak until it is full, so the growth must be large, and must have
// outlasted a whole default run and half of this one.
func (c *client) outgrewAnyPool(kind event.Kind, v view) bool {
	return c.matured() && slices.ContainsFunc(c.growths(c.resources(), v), func(g growth) bool {
		return g.kind == kind && g.fit.Late >= decisive*g.material
	})
}

func (c *client) matured() bool {
	return c.recoveries() >= max(2*warmRecoveries, c.plan.Schedule.Cycles/2)
}

// A large leak passes its allowance at once, but its rate takes explainCycles to
// measure, and its fault explainRounds of them all. That is worth explainSeconds.
const explainCycles, explainRounds, explainSeconds = 16, 4, 20

func (c *client) explained() bool {
	t := &c.totals.descriptors
	if t.count == 0 {
		return true
	}
	return c.cycles > max(explainCycles, explainRounds*len(c.plan.Faults.Kinds)) ||
		t.end.Seconds-t.course.Points()[0].Seconds >= explainSeconds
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
