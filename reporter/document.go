package reporter

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/web"
)

var errNoVerdict = errors.New("it has no verdict")

// ReadJSON reads a JSON report, ours or AceMQ's.
func ReadJSON(text []byte) (d Document, err error) {
	err = json.Unmarshal(text, &d)
	return d.checked(err)
}

// SkimJSON is ReadJSON without the series, which are most of the work.
func SkimJSON(text []byte) (Document, error) {
	var skimmed struct {
		Document
		Series struct{} `json:"series"`
	}
	err := json.Unmarshal(text, &skimmed)
	return skimmed.checked(err)
}

func (d Document) checked(err error) (Document, error) {
	// Another tool may give a key another type. The rest is read all the same.
	if _, odd := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !odd {
		return d, err
	}
	if !isOutcome(d.Verdict) {
		return d, errNoVerdict
	}
	return d, nil
}

func isOutcome(o event.Outcome) bool {
	return o == event.Passed || o == event.Failed || o == event.Incomplete
}

// Headline is the verdict in one sentence.
func (d Document) Headline() string {
	if d.Summary != "" {
		return d.Summary
	}
	return d.restored().headline()
}

// View draws a report whose events are not at hand, and so has no phases, faults or fitted lines.
func (d Document) View() web.View {
	r := d.restored()
	view := r.view()
	view.Headline, view.Sensitivity = cmp.Or(d.Summary, view.Headline), d.Sensitivity
	view.Remarks = append([]string{}, d.Remarks...)
	for _, f := range r.verdict.Findings {
		if r.clients[f.Client] == nil {
			view.Findings = append(view.Findings, web.Finding{Client: "The run", Status: f.Status, Note: "a fault of no one client", Message: f.Message, Facts: []web.Fact{}})
		}
	}
	view.About = slices.DeleteFunc([]web.Fact{
		{Name: "Schedule", Value: d.schedule()},
		{Name: "Gate", Value: string(d.Gate)},
		{Name: "Allowances", Value: d.Allowances},
		{Name: "Readings", Value: d.Readings},
		{Name: "Connections while settled", Value: d.Settled},
		{Name: "Connections after a close", Value: d.AfterClose},
	}, func(fact web.Fact) bool { return fact.Value == "" })
	if len(d.Series) == 0 {
		table := overview(r.rows)
		table.Title = "Before and after"
		view.Tables = slices.Insert(view.Tables, 0, table)
	}
	return view
}

func (d Document) schedule() string {
	if d.Cycles == 0 {
		return ""
	}
	s := event.Schedule{Cycles: d.Cycles, CycleSeconds: d.CycleSeconds, SampleSeconds: d.SampleSeconds, Fast: d.Fast}
	return pacing(s, cycleCount(d.Cycles))
}

// restored folds the document's series as if they were readings, under the verdict that it records.
func (d Document) restored() *report {
	f := New(event.Files{})
	plan := &event.Plan{Stamp: strings.TrimPrefix(d.ID, "soak-"), Leg: d.Leg, Gate: d.Gate}
	verdict := &event.Verdict{Outcome: d.Verdict, Reason: d.Reason, Findings: d.findings()}
	for _, c := range d.Clients {
		plan.Clients = append(plan.Clients, event.Client{Name: c.Library})
		verdict.Clients = append(verdict.Clients, c.verdict())
	}
	f.Add(event.Event{Data: plan})
	end := d.ElapsedSeconds
	for name, h := range f.clients {
		for _, p := range d.Series[name] {
			if at := p[0] * 60; at >= 0 {
				h.add(&event.ClientReading{Usage: event.Usage{RSSKB: measured(p[1] * 1024), Descriptors: measured(p[2]), Threads: measured(p[3])}}, at)
				end = max(end, at)
			}
		}
	}
	f.progress.Add(event.Event{Elapsed: end})
	f.closes.cycles = cmp.Or(d.CyclesDone, d.Cycles)
	r := f.judged(verdict)
	for i := range r.rows {
		// The recorded notes stand, as another tool's findings are only sentences.
		at := slices.IndexFunc(d.Clients, func(c DocumentClient) bool { return c.Library == r.rows[i].Client })
		r.rows[i].notes = cmp.Or(d.Clients[at].Verdict, r.rows[i].notes)
		r.rows[i].hits = unread
	}
	return r
}

// measured is nil for a figure that was not read: null, or AceMQ's 0 and -1.
func measured(value float64) *int64 {
	if value > 0 {
		return new(int64(value + 0.5))
	}
	return nil
}

func (c DocumentClient) verdict() event.ClientVerdict {
	count := func(cell string, scale float64) *int64 {
		value, _ := strconv.ParseFloat(strings.TrimSuffix(cell, "MB"), 64)
		return measured(value * scale)
	}
	return event.ClientVerdict{
		Client: c.Library, Gone: strings.Contains(c.Verdict, "process gone"),
		Before:     event.Usage{RSSKB: cmp.Or(c.RSSBeforeKB, count(c.RSSBefore, 1024)), Descriptors: count(c.FDsBefore, 1), Threads: count(c.ThreadsBefore, 1)},
		After:      event.Usage{RSSKB: cmp.Or(c.RSSAfterKB, count(c.RSSAfter, 1024)), Descriptors: count(c.FDsAfter, 1), Threads: count(c.ThreadsAfter, 1)},
		Recoveries: c.Recoveries, RecoverySeconds: c.RecoverySeconds, DialsPerRecovery: c.DialsPerRecovery,
		P99Ms: c.P99Ms, Trends: c.Trends, Parts: c.Parts,
	}
}

// findings makes them of the sentences, in a report that has only those.
func (d Document) findings() []event.Finding {
	if len(d.Findings) > 0 {
		return d.Findings
	}
	var findings []event.Finding
	add := func(status event.Status, sentences []string) {
		for _, sentence := range sentences {
			client := d.clientNamedFirst(sentence)
			kind := kindNamedFirst(strings.TrimPrefix(sentence, client))
			findings = append(findings, event.Finding{Client: client, Kind: kind, Status: status, Message: sentence})
		}
	}
	add(event.StatusFailed, d.Failures)
	add(event.StatusKnown, d.Known)
	return findings
}

// clientNamedFirst gives the client that a sentence is about, or "".
func (d Document) clientNamedFirst(sentence string) string {
	for word := range strings.FieldsSeq(sentence) {
		word = strings.TrimSuffix(strings.TrimRight(word, ":,"), "'s")
		if slices.ContainsFunc(d.Clients, func(c DocumentClient) bool { return c.Library == word }) {
			return word
		}
	}
	return ""
}

// kindNamedFirst gives the resource that a sentence is about, or "".
func kindNamedFirst(sentence string) event.Kind {
	var kind event.Kind
	for _, k := range []event.Kind{event.Descriptors, event.Threads, event.Memory} {
		if before, _, found := strings.Cut(sentence, strings.TrimSuffix(string(k), "s")); found {
			kind, sentence = k, before
		}
	}
	return kind
}
