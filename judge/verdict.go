package judge

import (
	"fmt"

	"github.com/soakctl/soakctl/bus/event"
)

// Verdict judges the events so far. Until the run has asked for its verdict,
// the outcome is Incomplete and the findings are provisional.
func (f *Fold) Verdict() event.Verdict {
	v := event.Verdict{Clients: []event.ClientVerdict{}, Findings: []event.Finding{}}
	for _, c := range f.clients {
		v.Clients = append(v.Clients, c.figures())
		v.Findings = append(v.Findings, c.strictly(c.findings(asRecorded))...)
	}
	if f.run.decided && anyFailed(v.Findings) {
		v.Outcome = event.Failed
	} else if v.Reason = f.shortfall(); v.Reason != "" {
		v.Outcome = event.Incomplete
	} else {
		v.Outcome = event.Passed
	}
	return v
}

// shortfall says why the evidence is not enough for a pass.
func (f *Fold) shortfall() string {
	r := &f.run
	switch {
	case r.plan == nil:
		return "the log has no plan"
	case !r.decided && r.stopped != "":
		return "the run was stopped: " + r.stopped
	case !r.decided && r.phase != "":
		return fmt.Sprintf("the log ends in the %s phase, before the verdict", r.phase)
	case !r.decided:
		return "the log ends before the verdict"
	case len(f.clients) == 0:
		return "the run had no clients"
	case r.plan.Schedule.Fast && r.faulted() && !r.imported() && r.cycles < r.plan.Schedule.Cycles:
		return fmt.Sprintf("the run ended after %d of %d cycles on a failure that these limits allow: run it again with them",
			r.cycles, r.plan.Schedule.Cycles)
	}
	for _, c := range f.clients {
		if reason := c.driftShortfall(); reason != "" {
			return reason
		}
	}
	return ""
}

func (c *client) figures() event.ClientVerdict {
	v := event.ClientVerdict{
		Client:           c.spec.Name,
		Gone:             c.died(),
		RecoverySeconds:  c.recovery.spread(),
		DialsPerRecovery: c.recovery.dialsEach(),
		P99Ms:            c.latencyLevel(),
		Trends:           c.trendFigures(),
	}
	v.Before, v.After = c.totals.figures(c.run)
	if v.Gone {
		v.After = event.Usage{}
	}
	if !c.imported() {
		v.Recoveries = new(c.recovery.count)
	}
	if c.drifting() {
		v.Parts = c.family.parts(c.run)
	}
	return v
}
