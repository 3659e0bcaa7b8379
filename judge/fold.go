// Package judge folds a run's events into a verdict. It is pure: a live run and
// a replay call the same fold, and equal events give an equal verdict.
//
// It reads plan, phase, started, exited, fault, close, census, reading,
// recovery, overdue, inventory, restart, lost, problem, abort and judge. It
// writes nothing itself; package stage publishes its verdict and opinions.
//
// Fold.Add only records evidence, in bounded memory. The rules, listed in
// rules.go, read that evidence whenever a verdict or an opinion is asked for.
package judge

import (
	"cmp"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// Fold is the evidence of one run. It is not safe for concurrent use.
type Fold struct {
	run     run
	clients []*client
	byName  map[string]*client
}

// run is the evidence that belongs to no one client.
type run struct {
	plan  *event.Plan
	phase event.PhaseName
	// cycles is the highest cycle whose fault was recorded, and fired the latest
	// whose fault was ordered.
	cycles, fired int
	census        census
	// closeError is the first reason that a fault gave for not working.
	closeError string
	decided    bool
	// stopped says why the run was cut short, if it said so.
	stopped string
}

func (r *run) drifting() bool { return r.plan.Gate == event.Drift }

func (r *run) imported() bool { return r.plan.Imported != "" }

// faulted reports whether the run counts its progress in recoveries.
func (r *run) faulted() bool {
	return !r.drifting() && (len(r.plan.Faults.Kinds) > 0 || r.plan.Imported == event.AceMQ)
}

// New makes an empty fold.
func New() *Fold { return &Fold{byName: map[string]*client{}} }

// Add records one event. Events before the plan and after the decision are ignored.
func (f *Fold) Add(e event.Event) {
	if f.run.plan == nil {
		if plan, ok := e.Data.(*event.Plan); ok {
			f.begin(plan)
		}
		return
	}
	if f.run.decided {
		return
	}
	switch p := e.Data.(type) {
	case *event.Reading:
		f.enter(p.Phase)
		for i := range p.Clients {
			r := &p.Clients[i]
			f.with(r.Client, func(c *client) { c.read(r, moment{e.Elapsed, p.Cycle}, p.Phase) })
		}
	case *event.Recovery:
		f.with(p.Client, func(c *client) { c.recovered(p, e.Elapsed) })
	case *event.Overdue:
		f.with(p.Client, func(c *client) { c.recovery.missed(p, c.plan.Limits) })
	case *event.Inventory:
		f.with(p.Client, func(c *client) { c.holdings.add(p) })
	case *event.Started:
		f.with(p.Client, func(c *client) { c.life.start(e.Elapsed) })
	case *event.Exited:
		f.with(p.Client, func(c *client) { c.life.exited(p, moment{e.Elapsed, f.run.cycles}) })
	case *event.Fault:
		f.run.fired = p.Cycle
		if p.Kind == event.FaultBlackhole {
			for _, c := range f.clients {
				c.recovery.silenced = p.Cycle
			}
		}
	case *event.Close:
		f.closed(p)
	case *event.Census:
		f.run.census.count(p.Connections, f.run.phase)
		for name, dials := range p.Dials {
			f.with(name, func(c *client) { c.recovery.dialled(dials) })
		}
	case *event.Phase:
		f.enter(p.Name)
	case *event.Restart:
		f.onHost(e.Source.Host(), func(c *client) { c.interrupted(p.Stage) })
	case *event.Lost:
		f.onHost(p.Host, func(c *client) { c.life.lost = p })
	case *event.Problem:
		f.run.stopped = cmp.Or(f.run.stopped, p.Message)
	case *event.Abort:
		f.run.stopped = cmp.Or(f.run.stopped, p.Reason)
	case *event.Decide:
		f.run.decided = true
	}
}

func (f *Fold) begin(plan *event.Plan) {
	f.run.plan = plan
	for _, spec := range plan.Clients {
		c := newClient(&f.run, spec)
		f.clients, f.byName[spec.Name] = append(f.clients, c), c
	}
	slices.SortFunc(f.clients, func(a, b *client) int { return cmp.Compare(a.spec.Name, b.spec.Name) })
}

func (f *Fold) enter(phase event.PhaseName) {
	if phase == f.run.phase {
		return
	}
	if f.run.phase == event.PhaseFinal && phase == event.PhaseCycling {
		for _, c := range f.clients {
			c.resume()
		}
	}
	f.run.phase = phase
}

func (f *Fold) closed(p *event.Close) {
	f.run.cycles = max(f.run.cycles, p.Cycle)
	f.run.census.closed(p.Remaining)
	if f.run.closeError == "" && len(p.Errors) > 0 {
		f.run.closeError = p.Errors[0]
	}
	for i := range p.Hits {
		hit := &p.Hits[i]
		f.with(hit.Client, func(c *client) { c.recovery.hit(hit, p) })
	}
}

func (f *Fold) with(name string, record func(*client)) {
	if c := f.byName[name]; c != nil {
		record(c)
	}
}

func (f *Fold) onHost(host string, record func(*client)) {
	for _, c := range f.clients {
		if c.spec.Host == host {
			record(c)
		}
	}
}
