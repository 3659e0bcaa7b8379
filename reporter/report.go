package reporter

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

// report is a fold with its verdict, and the wording that the formats share.
type report struct {
	*Fold
	verdict *event.Verdict
	// rows is sorted by client.
	rows []row
}

// row is one client's part of the verdict.
type row struct {
	event.ClientVerdict
	*history
	findings []event.Finding
	// status is that of its weightiest finding, or empty.
	status event.Status
	notes  string
}

func (f *Fold) judged(v *event.Verdict) *report {
	f.rounds.endCycle(f.progress.Now())
	f.rounds.flush()
	f.closes.flush()

	findings := map[string][]event.Finding{}
	for _, finding := range v.Findings {
		findings[finding.Client] = append(findings[finding.Client], finding)
	}
	r := &report{Fold: f, verdict: v}
	for _, c := range v.Clients {
		row := row{ClientVerdict: c, history: f.clients[c.Client], findings: findings[c.Client]}
		if row.history == nil {
			row.history = newHistory(1)
		}
		if len(row.findings) > 0 {
			row.status = slices.MinFunc(row.findings, byWeight).Status
		}
		row.notes = row.describe(v.Outcome)
		r.rows = append(r.rows, row)
	}
	slices.SortStableFunc(r.rows, func(a, b row) int { return cmp.Compare(a.Client, b.Client) })
	return r
}

// weight ranks a status, the weightiest first and none last.
func weight(s event.Status) int {
	order := []event.Status{event.StatusFailed, event.StatusSuspect, event.StatusKnown}
	if i := slices.Index(order, s); i >= 0 {
		return i
	}
	return len(order)
}

func byWeight(a, b event.Finding) int { return weight(a.Status) - weight(b.Status) }

// worstFirst gives the rows in the order of the attention that they deserve.
func (r *report) worstFirst() []row {
	return slices.SortedStableFunc(slices.Values(r.rows), func(a, b row) int { return weight(a.status) - weight(b.status) })
}

// describe gives the table's notes: one for each kind of finding, by its weightiest.
func (row row) describe(outcome event.Outcome) string {
	if len(row.findings) == 0 {
		if outcome == event.Incomplete {
			return "incomplete"
		}
		return "clean"
	}
	findings := slices.SortedStableFunc(slices.Values(row.findings), func(a, b event.Finding) int {
		_, rankA := resourceOf(a.Kind)
		_, rankB := resourceOf(b.Kind)
		return cmp.Or(rankA-rankB, byWeight(a, b))
	})
	var said, notes []string
	for _, finding := range findings {
		note := row.note(finding)
		if slices.Contains(said, note) {
			continue
		}
		said = append(said, note)
		if finding.Status != event.StatusFailed {
			note += " (" + string(finding.Status) + ")"
		}
		notes = append(notes, note)
	}
	return strings.Join(notes, ", ")
}

// note names what is wrong in two or three words.
func (row row) note(f event.Finding) string {
	if f.Kind == event.Liveness && !row.Gone {
		return "unreadable"
	}
	res, _ := resourceOf(f.Kind)
	return res.note
}

func (r *report) findings(status event.Status) []event.Finding {
	return slices.DeleteFunc(slices.Clone(r.verdict.Findings), func(f event.Finding) bool { return f.Status != status })
}

// headline is the verdict in one sentence.
func (r *report) headline() string {
	if r.verdict.Outcome == event.Incomplete {
		return "no verdict: " + cmp.Or(r.verdict.Reason, "the run ended early")
	}
	troubled := map[event.Status][]string{}
	for _, row := range r.rows {
		troubled[row.status] = append(troubled[row.status], row.Client)
	}
	clients := phrase.Plural(len(r.rows), "client", "clients")
	text := clients + " passed"
	if failed := troubled[event.StatusFailed]; len(failed) > 0 || r.verdict.Outcome != event.Passed {
		text = fmt.Sprintf("%d of %s failed (%s)", len(failed), clients, phrase.List(failed, 5))
	}
	if r.closes.cycles > 0 {
		text += " over " + cycleCount(r.closes.cycles)
	} else {
		text += " over " + r.duration()
	}
	if n := len(r.findings(event.StatusSuspect)); n > 0 {
		text += ", with " + phrase.Plural(n, "suspect finding", "suspect findings")
	}
	if n := len(r.findings(event.StatusKnown)); n > 0 {
		text += ", with " + phrase.Plural(n, "known upstream leak", "known upstream leaks")
	}
	return text
}

func (f *Fold) duration() string { return phrase.Duration(math.Round(f.progress.Now())) }

func (f *Fold) title() string {
	if f.plan.Leg != "" {
		return "Soak " + f.plan.Stamp + " (" + f.plan.Leg + ")"
	}
	return "Soak " + f.plan.Stamp
}

// schedule says what the run did to its clients.
func (f *Fold) schedule() string {
	s := f.plan.Schedule
	sampling := "sampling every " + phrase.Exact(s.SampleSeconds) + "s."
	if f.plan.Gate == event.Drift {
		return fmt.Sprintf("A steady load for %s, of which %s are warm-up, %s", phrase.Duration(s.DurationSeconds), phrase.Duration(s.WarmupSeconds), sampling)
	}
	cycles := cycleCount(s.Cycles)
	if done := f.progress.Cycle(); done < s.Cycles && len(f.plan.Faults.Kinds) > 0 {
		cycles = fmt.Sprintf("%d of %s", done, cycles)
	}
	pace := "one every " + phrase.Exact(s.CycleSeconds) + "s"
	if s.Fast {
		pace = "each as soon as the clients had recovered"
	}
	faults := []string{}
	for _, kind := range f.plan.Faults.Kinds {
		faults = append(faults, string(kind))
	}
	return fmt.Sprintf("%s, %s, %s Faults: %s.", cycles, pace, sampling, cmp.Or(strings.Join(faults, ", "), "none"))
}

// recoveries states what was measured of the clients' recoveries, or "" in a run without faults.
func (r *report) recoveries() string {
	if r.closes.cycles == 0 {
		return ""
	}
	var confirmed extent
	for _, row := range r.rows {
		if row.Recoveries != nil {
			confirmed.add(*row.Recoveries)
		}
	}
	switch {
	case confirmed.counts == 0:
		return "The recording cannot tell how often each client recovered."
	case confirmed.low == confirmed.high:
		return fmt.Sprintf("Confirmed recoveries per client: %d.", confirmed.low)
	default:
		return fmt.Sprintf("Confirmed recoveries per client: %d to %d.", confirmed.low, confirmed.high)
	}
}

func (r *report) afterClose() string {
	return fmt.Sprintf("%s, over %s", r.closes.afterClose, cycleCount(cmp.Or(r.closes.afterClose.counts, r.closes.cycles)))
}

func (f *Fold) allowances() string {
	l := f.plan.Limits
	text := fmt.Sprintf("descriptors +%d, threads +%d, resident memory %sx the baseline", l.Descriptors, l.Threads, phrase.Exact(l.MemoryFactor))
	if l.LatencyFactor > 0 {
		text += fmt.Sprintf(", p99 latency %sx the baseline", phrase.Exact(l.LatencyFactor))
	}
	if l.ErrorRate < 1 && f.plan.Gate == event.Drift {
		text += fmt.Sprintf(", errors %s%% of calls", phrase.Number(100*l.ErrorRate))
	}
	return text
}

// quoted gives a path of the plan as reports show it: relative where it is inside the workspace.
func (f *Fold) quoted(path string) string {
	if relative, err := filepath.Rel(f.plan.Workspace, path); path != "" && err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// readingsPath is the raw file that suits the gate.
func (f *Fold) readingsPath() string {
	files := f.plan.Files
	if f.plan.Gate == event.Drift {
		return f.quoted(cmp.Or(files.CSV, files.TSV, files.Log))
	}
	return f.quoted(cmp.Or(files.TSV, files.CSV, files.Log))
}

// sensitivity states the smallest leaks that the run could have seen in every
// client. It is "" unless the run passed.
func (r *report) sensitivity() string {
	if r.verdict.Outcome != event.Passed {
		return ""
	}
	var seen []string
	var per event.Unit
	for _, res := range resources {
		smallest, clients := 0.0, 0
		for _, row := range r.rows {
			at := slices.IndexFunc(row.Trends, func(t event.Trend) bool { return t.Kind == res.kind && t.Detectable != nil })
			if at >= 0 {
				smallest, per = max(smallest, *row.Trends[at].Detectable), row.Trends[at].Per
				clients++
			}
		}
		if clients > 0 && clients == len(r.rows) {
			seen = append(seen, string(res.kind)+" "+signed(res.kind, smallest))
		}
	}
	if len(seen) == 0 {
		return "The smallest leak that this run could have seen is one that outgrows an allowance."
	}
	return fmt.Sprintf("The smallest leak that this run could have seen, per %s: %s.", per, strings.Join(seen, ", "))
}
