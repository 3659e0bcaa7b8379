package reporter

import (
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

// resource says how the reports treat one kind of finding.
type resource struct {
	kind event.Kind
	// note is what the table says of a client with such a finding.
	note string
	// title heads its chart. A kind without one has no column in a client's totals.
	title  string
	column int
	// metric is cMCP's name for it, after the process's role.
	metric string
}

// resources is in the order of the table's notes.
var resources = []resource{
	{kind: event.Liveness, note: "process gone"},
	{kind: event.Progress, note: "stalled"},
	{kind: event.Descriptors, note: "descriptor growth", title: "Descriptors", column: descriptorsColumn, metric: "fd"},
	{kind: event.Threads, note: "thread growth", title: "Threads", column: threadsColumn, metric: "threads"},
	{kind: event.Memory, note: "memory growth", title: "Memory", column: memoryColumn, metric: "rss"},
	{kind: event.Processes, note: "process growth", title: "Processes", column: processesColumn},
	{kind: event.Latency, note: "latency growth", title: "p99 latency", column: latencyColumn},
	{kind: event.Errors, note: "errors"},
	{kind: event.Disturbance, note: "untested"},
}

// ruleNotes has the notes of the rules that say something else than their kind
// suggests. Their figures are not those of the kind's chart.
var ruleNotes = map[string]string{
	"readable":          "not measured",
	"server":            "not measured",
	"children":          "process gone",
	"workers":           "process gone",
	"fewer-connections": "fewer connections",
	"connections":       "extra connections",
	"dial-storm":        "dial storm",
}

// isGrowth reports whether a finding, and so its limit, is about the level of a resource or a gauge.
func isGrowth(f event.Finding) bool {
	res, rank := resourceOf(f.Kind)
	return ruleNotes[f.Rule] == "" && (res.title != "" || rank == len(resources))
}

// resourceOf takes a kind that is not in the table for a gauge, which ranks last.
func resourceOf(kind event.Kind) (r resource, rank int) {
	if i := slices.IndexFunc(resources, func(r resource) bool { return r.kind == kind }); i >= 0 {
		return resources[i], i
	}
	return resource{kind: kind, note: string(kind) + " growth"}, len(resources)
}

// amount words a quantity of a resource, with the unit where it has one.
func amount(kind event.Kind, value float64) string {
	switch kind {
	case event.Memory:
		return phrase.Size(value)
	case event.Latency:
		return phrase.Number(value) + " ms"
	default:
		return phrase.Number(value)
	}
}

// signed is amount with its sign.
func signed(kind event.Kind, value float64) string {
	if value > 0 {
		return "+" + amount(kind, value)
	}
	return amount(kind, value)
}
