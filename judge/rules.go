package judge

import (
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// rule is one named check of one client.
type rule struct {
	name string
	// gates are those that apply it, or nil for all.
	gates []event.Gate
	check func(*client, view) []event.Finding
	// yields drops its findings about a kind that an earlier rule has found at
	// least as bad, so that one leak is one finding.
	yields bool
}

// The rules whose findings a fast run weighs before it ends early.
const allowanceRule, trendRule = "allowance", "trend"

// disturbedRule's failure leaves a comparison without evidence too.
const disturbedRule = "disturbed"

var (
	cyclingGates = []event.Gate{event.Endurance, event.Allowances}
	trendGates   = []event.Gate{event.Endurance, event.Drift}
	driftGate    = []event.Gate{event.Drift}
)

// rules are applied in this order. Whether the run proves anything comes first.
var rules = []rule{
	{name: "running", check: running},
	{name: "readable", check: readable},
	{name: "children", check: childrenLive, gates: driftGate},
	{name: "server", check: serverSeen, gates: driftGate},
	{name: "workers", check: workersLive, gates: cyclingGates},
	{name: disturbedRule, check: disturbed},
	{name: "recovers", check: recovering},
	{name: "disconnected", check: disconnected, gates: cyclingGates},
	{name: "moving", check: moving, yields: true},
	{name: "answering", check: answering, gates: driftGate, yields: true},
	{name: "hanging", check: hanging, gates: driftGate, yields: true},
	{name: "errors", check: errorRate},
	{name: allowanceRule, check: allowances, gates: cyclingGates},
	{name: "process-allowance", check: processAllowances, gates: cyclingGates, yields: true},
	{name: "drift", check: drift, gates: driftGate},
	{name: "lifetimes", check: lifetimes, gates: driftGate},
	{name: trendRule, check: trends, gates: trendGates, yields: true},
	{name: "collected", check: collected, gates: []event.Gate{event.Endurance}, yields: true},
	{name: "uncollected", check: uncollected, gates: cyclingGates, yields: true},
	{name: "latency", check: slowing},
	{name: "connections", check: extraConnections},
	{name: "fewer-connections", check: fewerConnections, gates: cyclingGates, yields: true},
	{name: "dial-storm", check: dialStorm},
}

// findings applies the gate's rules to the client.
func (c *client) findings(v view) []event.Finding {
	gate := c.plan.Gate
	if gate == "" {
		gate = event.Endurance
	}
	var all []event.Finding
	for _, rule := range rules {
		if rule.gates != nil && !slices.Contains(rule.gates, gate) {
			continue
		}
		earlier := all
		for _, f := range rule.check(c, v) {
			covers := func(e event.Finding) bool {
				return e.Kind == f.Kind && (e.Status == event.StatusFailed || f.Status != event.StatusFailed)
			}
			if rule.yields && slices.ContainsFunc(earlier, covers) {
				continue
			}
			f.Rule = rule.name
			all = append(all, f)
		}
	}
	return all
}

// strictly turns suspects into failures, where the plan asks for that.
func (c *client) strictly(findings []event.Finding) []event.Finding {
	for i := range findings {
		if c.plan.Limits.Strict && findings[i].Status == event.StatusSuspect {
			findings[i].Status = event.StatusFailed
		}
	}
	return findings
}

func anyFailed(findings []event.Finding) bool {
	return slices.ContainsFunc(findings, func(f event.Finding) bool { return f.Status == event.StatusFailed })
}
