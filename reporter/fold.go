// Package reporter turns a run's events and its verdict into reports: the
// files, the terminal summary and the view that pages draw.
//
// It reads plan, phase, started, exited, reading, census, fault, close, recovery,
// overdue, notice, problem, restart, lost, abort, verdict and report events, and writes
// reported. A report depends on nothing but the verdict and the events before
// the report command, so a replay equals the live run byte for byte.
package reporter

import (
	"errors"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/progress"
	"github.com/soakctl/soakctl/reporter/web"
)

// Fold gathers what the reports need from a run's events, in bounded memory.
// It is not safe for concurrent use.
type Fold struct {
	files event.Files
	plan  event.Plan
	// began is the wall-clock time at which the run's clock read zero.
	began    time.Time
	planned  bool
	finished bool

	progress  progress.Tracker
	clients   map[string]*history
	phases    []web.Phase
	incidents incidents
	rounds    rounds
	closes    closes
	csv       csvFile
}

// New makes a fold whose WriteFiles writes to these paths. They may differ from
// the plan's, which are the ones that reports quote. Close it after use.
func New(files event.Files) *Fold {
	f := &Fold{files: files, clients: map[string]*history{}}
	f.rounds.tsv.spool = newSpool(files.TSV)
	f.closes.spool = newSpool(files.Closes)
	f.csv.spool = newSpool(files.CSV)
	return f
}

// Add folds in the next event. It keeps no reference into any event but the plan.
func (f *Fold) Add(e event.Event) {
	if f.finished {
		return
	}
	f.progress.Add(e)
	now := f.progress.Now()
	switch p := e.Data.(type) {
	case *event.Reading:
		f.addReading(e.Source, p, now)
	case *event.Recovery:
		f.addRecovery(p, now)
	case *event.Overdue:
		if h := f.clients[p.Client]; h != nil {
			h.overdue = p.Cycle
		}
	case *event.Census:
		f.rounds.addCensus(e.Source, p)
	case *event.Fault:
		f.rounds.endCycle(now)
	case *event.Close:
		f.addClose(p, now)
	case *event.Plan:
		f.addPlan(p, e.At.Add(-event.Duration(e.Elapsed)))
	case *event.Phase:
		f.rounds.endCycle(now)
		f.addPhase(p.Name, now)
	case *event.Started:
		f.csv.addStarted(p, now)
	case *event.Exited:
		if h := f.clients[p.Client]; h != nil {
			h.gone = true
		}
	case *event.Report:
		f.finished = true
	default:
		f.incidents.add(e, now)
	}
}

// Close frees the space that the raw files took while they were gathered.
func (f *Fold) Close() error {
	return errors.Join(f.rounds.tsv.spool.close(), f.closes.spool.close(), f.csv.spool.close())
}

func (f *Fold) addPlan(plan *event.Plan, began time.Time) {
	if f.planned {
		return
	}
	f.plan, f.began, f.planned = *plan, began.UTC(), true
	f.rounds.tsv.begin(plan, began)
	f.csv.begin(plan)
	for _, c := range plan.Clients {
		f.clients[c.Name] = newHistory(len(plan.Clients))
	}
}

// maxPhases is far more than a run has, even one that goes back to its cycles.
const maxPhases = 1000

func (f *Fold) addPhase(name event.PhaseName, now float64) {
	if last := len(f.phases) - 1; last >= 0 && f.phases[last].Name == name || last+1 == maxPhases {
		return
	}
	f.phases = append(f.phases, web.Phase{Name: name, At: now})
}

func (f *Fold) addReading(source event.Source, r *event.Reading, now float64) {
	for i := range r.Clients {
		c := &r.Clients[i]
		h := f.clients[c.Client]
		if h == nil {
			continue
		}
		if f.plan.Imported != "" {
			// A recording confirms no recoveries, so its rates count cycles.
			h.recoveries = max(r.Cycle, f.progress.Cycle())
		}
		h.add(c, now)
		f.csv.addReading(c, now)
	}
	f.rounds.addReading(source, r, now)
}

func (f *Fold) addRecovery(r *event.Recovery, now float64) {
	h := f.clients[r.Client]
	if h == nil {
		return
	}
	h.recoveries++
	h.overdue = 0
	if r.Settled != nil {
		h.add(r.Settled, now)
		f.rounds.tsv.addSettled(r)
	}
}

func (f *Fold) addClose(c *event.Close, now float64) {
	f.closes.add(c, now)
	for _, hit := range c.Hits {
		if h := f.clients[hit.Client]; h != nil && hit.Connections > 0 {
			h.hits++
		}
	}
}
