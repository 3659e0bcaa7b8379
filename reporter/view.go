package reporter

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
	"github.com/soakctl/soakctl/reporter/series"
	"github.com/soakctl/soakctl/reporter/web"
)

// A view's clients share viewBudget rows, and none has more than a wide chart has pixels.
const (
	viewBudget = 40_000
	viewRows   = 2000
)

// View gives the run as a page draws it. While the run goes on, the verdict is
// nil. The view shares no memory with the fold.
func (f *Fold) View(v *event.Verdict) web.View {
	if v != nil {
		return f.judged(v).view()
	}
	view := f.bareView()
	for _, name := range slices.Sorted(maps.Keys(f.clients)) {
		h := f.clients[name]
		client := f.clientView(name, h)
		switch {
		case h.gone:
			client.Status, client.Notes = event.StatusFailed, "process gone"
		case h.overdue > 0:
			client.Status, client.Notes = event.StatusSuspect, fmt.Sprintf("not back since cycle %d", h.overdue)
		case view.Progress.Ended:
			client.Notes = "not judged"
		case h.hasReadings:
			client.Notes = "running"
		default:
			client.Notes = "no reading yet"
		}
		if f.closes.cycles > 0 && f.plan.Imported == "" {
			client.Recoveries = new(h.recoveries)
		}
		view.Clients = append(view.Clients, client)
	}
	slices.SortStableFunc(view.Clients, func(a, b web.Client) int { return weight(a.Status) - weight(b.Status) })
	return view
}

func (r *report) writeHTML(w io.Writer) error { return web.WritePage(w, r.view()) }

func (f *Fold) bareView() web.View {
	return web.View{
		ID: "soak-" + f.plan.Stamp, Title: f.title(), Progress: f.progress.Figures(0),
		About: f.about(), Remarks: f.remarks(),
		Phases: append([]web.Phase{}, f.phases...), Faults: append([]web.Fault{}, f.closes.marks...),
		Findings: []web.Finding{}, Clients: []web.Client{}, Tables: []web.Table{},
	}
}

func (r *report) view() web.View {
	view := r.bareView()
	view.Outcome, view.Headline, view.Sensitivity = r.verdict.Outcome, r.headline(), r.sensitivity()
	view.Progress.Left, view.Progress.Ended = nil, true
	view.Tables = r.details()
	if view.Outcome == event.Failed && view.Sensitivity != "" {
		view.About = append(view.About, web.Fact{Name: "Sensitivity", Value: view.Sensitivity})
	}
	for _, row := range r.worstFirst() {
		view.Clients = append(view.Clients, r.judgedClientView(row))
		for _, finding := range row.findings {
			view.Findings = append(view.Findings, r.findingView(row, finding))
		}
	}
	slices.SortStableFunc(view.Findings, func(a, b web.Finding) int { return weight(a.Status) - weight(b.Status) })
	return view
}

func (f *Fold) about() []web.Fact {
	facts := []web.Fact{
		{Name: "Schedule", Value: f.schedule()},
		{Name: "Gate", Value: string(f.plan.Gate)},
		{Name: "Allowances", Value: f.allowances()},
		{Name: "Broker", Value: f.plan.Broker},
		{Name: "Readings", Value: f.readingsPath()},
		{Name: "Event log", Value: f.quoted(f.plan.Files.Log)},
		{Name: "Run by", Value: f.plan.Tool},
	}
	if f.rounds.settled.counts > 0 {
		facts = append(facts, web.Fact{Name: "Connections while settled", Value: f.rounds.settled.String()})
	}
	if f.closes.afterClose.counts > 0 {
		facts = append(facts, web.Fact{Name: "Connections after a close", Value: f.closes.afterClose.String()})
	}
	return slices.DeleteFunc(facts, func(fact web.Fact) bool { return fact.Value == "" })
}

// thinned gives a series with as many rows as a view can spare for one client.
func (f *Fold) thinned(s *series.Series) *series.Series {
	return s.Within(min(viewBudget/max(len(f.clients), 1), viewRows))
}

// clientView has a chart for each resource that was read, with its latest figure.
func (f *Fold) clientView(name string, h *history) web.Client {
	totals := f.thinned(h.totals)
	client := web.Client{Name: name, Times: times(totals), Charts: []web.Chart{}}
	for _, res := range resources {
		if res.title == "" {
			continue
		}
		chart := chartOf(res, totals, res.column)
		// A tree of one process has nothing to show.
		least := map[event.Kind]float64{event.Processes: 2}[res.kind]
		if !slices.ContainsFunc(chart.Values, func(v float64) bool { return v >= least }) {
			continue
		}
		latest := h.latest[res.column]
		if res.kind == event.Latency {
			latest = h.latency
		}
		if !series.IsMissing(latest) && !h.gone {
			chart.Figure = amount(res.kind, float64(latest))
		}
		client.Charts = append(client.Charts, chart)
	}
	for _, gauge := range slices.Sorted(maps.Keys(h.gauges)) {
		s := f.thinned(h.gauges[gauge])
		chart := chartOf(resource{kind: event.Kind(gauge), title: gauge}, s, 0)
		chart.Times, chart.Figure = times(s), phrase.Number(chart.Values[s.Len()-1])
		client.Charts = append(client.Charts, chart)
	}
	return client
}

func (r *report) judgedClientView(row row) web.Client {
	client := r.clientView(row.Client, row.history)
	client.Status, client.Notes = row.status, row.notes
	if row.Recoveries != nil && r.closes.cycles > 0 {
		client.Recoveries = new(*row.Recoveries)
	}
	for i := range client.Charts {
		chart := &client.Charts[i]
		chart.Figure = cmp.Or(row.change(chart.Kind), chart.Figure)
		for _, finding := range row.findings {
			if finding.Kind == chart.Kind && weight(finding.Status) < weight(chart.Status) {
				chart.Status = finding.Status
			}
		}
	}
	return client
}

// change words a resource's level before and after, or gives "" where the verdict has none.
func (row row) change(kind event.Kind) string {
	if kind == event.Latency && row.P99Ms != nil {
		if row.P99Ms.Before == 0 {
			return amount(kind, row.P99Ms.Median) + " overall"
		}
		return amount(kind, row.P99Ms.Before) + " → " + amount(kind, row.P99Ms.After)
	}
	return usageChange(kind, row.Before, row.After)
}

func usageChange(kind event.Kind, before, after event.Usage) string {
	switch kind {
	case event.Memory:
		return change(kind, before.RSSKB, after.RSSKB)
	case event.Descriptors:
		return change(kind, before.Descriptors, after.Descriptors)
	case event.Threads:
		return change(kind, before.Threads, after.Threads)
	default:
		return ""
	}
}

func times(s *series.Series) web.Values {
	list := make(web.Values, s.Len())
	for i := range list {
		list[i] = rounded(s.Time(i))
	}
	return list
}

// charted converts a quantity to the unit of its chart.
func charted(kind event.Kind, value float64) float64 {
	if kind == event.Memory {
		value /= 1024
	}
	return rounded(value)
}

func chartOf(res resource, s *series.Series, column int) web.Chart {
	chart := web.Chart{Kind: res.kind, Title: res.title, Values: make(web.Values, s.Len())}
	chart.Unit = map[event.Kind]string{event.Memory: "MB", event.Latency: "ms"}[res.kind]
	for i := range chart.Values {
		chart.Values[i] = charted(res.kind, float64(s.Row(i)[column]))
	}
	return chart
}
