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

// headline is the verdict in one sentence.
func (r *report) headline() string {
	if r.verdict.Outcome == event.Incomplete {
		return "no verdict: " + cmp.Or(r.verdict.Reason, "the run ended early")
	}
	var failed []string
	for _, row := range r.rows {
		if row.status == event.StatusFailed {
			failed = append(failed, row.Client)
		}
	}
	text := phrase.Plural(len(r.rows), "client", "clients") + " passed"
	switch {
	case len(r.rows) == 1 && r.verdict.Outcome == event.Failed:
		text = r.rows[0].Client + " failed"
	case r.verdict.Outcome == event.Failed && len(failed) == 0:
		text = "the run failed"
	case r.verdict.Outcome == event.Failed:
		text = fmt.Sprintf("%d of %d clients failed (%s)", len(failed), len(r.rows), phrase.List(failed, 5))
	}
	if r.closes.cycles > 0 {
		text += " over " + cycleCount(r.closes.cycles)
	} else if r.progress.Now() > 0 {
		text += " over " + r.duration()
	}
	var others []string
	if n := len(r.findings(event.StatusSuspect)); n > 0 {
		others = append(others, phrase.Plural(n, "suspect finding", "suspect findings"))
	}
	if n := len(r.findings(event.StatusKnown)); n > 0 {
		others = append(others, phrase.Plural(n, "known leak", "known leaks"))
	}
	if len(others) > 0 {
		text += ", with " + strings.Join(others, " and ")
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
	if f.plan.Gate == event.Drift {
		return fmt.Sprintf("A steady load for %s, of which %s are warm-up, %s", phrase.Duration(s.DurationSeconds), phrase.Duration(s.WarmupSeconds), sampling(s))
	}
	cycles := cycleCount(s.Cycles)
	if done := f.progress.Cycle(); done < s.Cycles && len(f.plan.Faults.Kinds) > 0 {
		cycles = fmt.Sprintf("%d of %s", done, cycles)
	}
	faults := []string{}
	for _, kind := range f.plan.Faults.Kinds {
		faults = append(faults, string(kind))
	}
	return fmt.Sprintf("%s Faults: %s.", pacing(s, cycles), cmp.Or(strings.Join(faults, ", "), "none"))
}

func pacing(s event.Schedule, cycles string) string {
	pace := "one every " + phrase.Exact(s.CycleSeconds) + "s"
	if s.Fast {
		pace = "each as soon as the clients had recovered"
	}
	return cycles + ", " + pace + ", " + sampling(s)
}

func sampling(s event.Schedule) string {
	return "sampling every " + phrase.Exact(s.SampleSeconds) + "s."
}

// method says what was done to the clients, and what was measured of it.
func (r *report) method() string { return strings.TrimSpace(r.schedule() + " " + r.recoveries()) }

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
// client that did not fail. It is "" where there is none, or no verdict.
func (r *report) sensitivity() string {
	rows := slices.DeleteFunc(slices.Clone(r.rows), func(row row) bool { return row.status == event.StatusFailed })
	if r.verdict.Outcome == event.Incomplete || len(rows) == 0 {
		return ""
	}
	opening := "The smallest leak that this run could have seen"
	if len(rows) < len(r.rows) {
		opening += " in the clients that did not fail"
	}
	var seen, unseen []string
	var per event.Unit
	for _, res := range resources {
		smallest, clients := 0.0, 0
		for _, row := range rows {
			at := slices.IndexFunc(row.Trends, func(t event.Trend) bool { return t.Kind == res.kind && t.Detectable != nil })
			if at >= 0 {
				smallest, per = max(smallest, *row.Trends[at].Detectable), row.Trends[at].Per
				clients++
			}
		}
		if clients > 0 && clients == len(rows) {
			seen = append(seen, string(res.kind)+" "+signed(res.kind, smallest))
		} else if res.metric != "" {
			unseen = append(unseen, string(res.kind))
		}
	}
	if len(seen) == 0 {
		return opening + " is one that outgrows an allowance."
	}
	text := fmt.Sprintf("%s, per %s: %s.", opening, per, strings.Join(seen, ", "))
	if len(unseen) > 0 {
		text += fmt.Sprintf(" In %s it is one that outgrows the allowance.", phrase.List(unseen, len(unseen)))
	}
	return text
}
