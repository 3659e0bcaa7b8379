package reporter

import (
	"cmp"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

// passLine and failLine are cMCP's result lines. Monitoring scripts search for
// them, so they are never coloured.
func (r *report) passLine() string { return "PASS " + r.driftName() }

func failLine(f event.Finding) string {
	return phrase.Plain("FAIL " + driftMetric(f) + ": " + f.Message)
}

func (r *report) driftName() string {
	leg := r.plan.Leg
	// A CSV's client is named after its file, and "http" is the client of a cMCP checkout.
	if leg == "" && len(r.rows) > 0 && (r.plan.Imported != "" || r.rows[0].Client == "http") {
		leg = r.rows[0].Client
	}
	if strings.Contains(leg, "http") {
		return "soak-http"
	}
	return "soak"
}

func driftMetric(f event.Finding) string {
	switch res, _ := resourceOf(f.Kind); {
	case res.metric != "":
		return string(cmp.Or(f.Process, event.Parent)) + "_" + res.metric
	case f.Kind == event.Latency:
		return "p99_latency"
	default:
		return string(f.Kind)
	}
}
