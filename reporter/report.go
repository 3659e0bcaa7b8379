package reporter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
)

// report is a fold with its verdict, from which every format is written.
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
	// lived is the share of the run for which it was running.
	lived float64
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
		row.lived = 1
		if last := row.totals.Len() - 1; c.Gone && last >= 0 {
			row.lived = row.totals.Time(last) / max(f.progress.Now(), 1)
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
	if note, special := ruleNotes[f.Rule]; special {
		return note
	}
	if f.Kind == event.Liveness && !row.Gone {
		return "not measured"
	}
	if f.Kind == "" {
		// Another tool's finding is only a sentence.
		return row.notes
	}
	res, _ := resourceOf(f.Kind)
	return res.note
}

func (r *report) findings(status event.Status) []event.Finding {
	return slices.DeleteFunc(slices.Clone(r.verdict.Findings), func(f event.Finding) bool { return f.Status != status })
}
