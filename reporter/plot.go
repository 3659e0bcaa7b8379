package reporter

import (
	"fmt"
	"math"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
	"github.com/soakctl/soakctl/reporter/series"
	"github.com/soakctl/soakctl/reporter/web"
)

func (r *report) findingView(row row, f event.Finding) web.Finding {
	return web.Finding{
		Client: f.Client, Status: f.Status, Note: row.note(f), Message: f.Message,
		Facts: r.facts(row, f), Output: slices.Clone(f.Output), Plot: r.plot(row, f),
	}
}

// facts answers what a reader asks first: how fast, since when, after which fault, and what.
func (r *report) facts(row row, f event.Finding) []web.Fact {
	facts := []web.Fact{}
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, web.Fact{Name: name, Value: value})
		}
	}
	switch {
	case f.PerRecovery != nil:
		add("Rate", rate(f.Kind, *f.PerRecovery, event.PerRecovery))
	case f.PerHour != nil:
		add("Rate", rate(f.Kind, *f.PerHour, event.PerHour))
	}
	if f.SinceCycle != nil {
		add("Since", fmt.Sprintf("cycle %d", *f.SinceCycle))
	} else if f.SinceSeconds != nil {
		add("Since", phrase.Duration(math.Round(*f.SinceSeconds))+" into the run")
	}
	add("After fault", string(f.Fault))
	if f.Process == "" && isGrowth(f) {
		add("Before and after", row.change(f.Kind))
	}
	if f.Limit != nil && isGrowth(f) {
		add("Limit", amount(f.Kind, *f.Limit))
	}
	if f.Low != nil && f.High != nil {
		add("Bounds of the rate", bounds(f.Kind, *f.Low, *f.High))
	}
	add("Shape", string(f.Shape))
	add("Follows", f.Follows)
	add("Process", string(f.Process))
	if isGrowth(f) && f.Kind != event.Latency {
		add("What leaked", f.Detail)
	} else {
		add("Detail", f.Detail)
	}
	return facts
}

// plot gives the chart that shows a finding, or nil where no reading does.
func (r *report) plot(row row, f event.Finding) *web.Plot {
	res, _ := resourceOf(f.Kind)
	source, column, recoveries := row.totals, res.column, recoveriesColumn
	// direct says that the finding's figures are those of the charted line.
	direct := isGrowth(f)
	switch gauge := row.gauges[string(f.Kind)]; {
	case res.metric != "" && f.Process != "" && row.parts != nil:
		source, recoveries = row.parts, partsRecoveriesColumn
		res.title += " of the " + string(f.Process)
		if f.Process == event.Child {
			column += usageColumns
			if row.mostInTree > 2 {
				res.title, direct = res.title+"ren together", false
			}
		}
	case res.title != "":
	case gauge != nil:
		source, column, recoveries, res.title = gauge, 0, 1, string(f.Kind)
	case f.Kind == event.Liveness:
		// A death is often the end of some growth.
		res, _ = resourceOf(event.Memory)
		column = res.column
	case f.Kind == event.Progress:
		res.title, column = row.stalled(f)
	default:
		return nil
	}
	s := r.thinned(source)
	plot := &web.Plot{Chart: chartOf(res, s, column), Since: r.since(f)}
	if !slices.ContainsFunc(plot.Values, func(v float64) bool { return !math.IsNaN(v) }) {
		return nil
	}
	plot.Times, plot.Status = times(s), f.Status
	if direct {
		plot.Fit = r.fit(f, s, column, recoveries, plot.Since)
		if f.Limit != nil {
			plot.Limit = new(charted(f.Kind, *f.Limit))
		}
	}
	return plot
}

// stalled picks what shows a lack of progress: the recoveries where a fault is
// to blame, and otherwise the counter that stood still first.
func (row row) stalled(f event.Finding) (title string, column int) {
	published, consumed := lastChange(row.totals, publishedColumn), lastChange(row.totals, consumedColumn)
	switch {
	case f.Rule == "recovers":
		return "Confirmed recoveries", recoveriesColumn
	case published < consumed:
		return "Published", publishedColumn
	default:
		return "Consumed", consumedColumn
	}
}

// lastChange is the last row in which a column rose. It is past the end for one that was never read.
func lastChange(s *series.Series, column int) int {
	last, highest := s.Len(), series.Missing
	for row := range s.Len() {
		if value := s.Row(row)[column]; value > highest || series.IsMissing(highest) && !series.IsMissing(value) {
			last, highest = row, value
		}
	}
	return last
}

// since is when a finding began, on the charts' clock.
func (r *report) since(f event.Finding) *float64 {
	if f.SinceCycle != nil {
		if at := slices.IndexFunc(r.closes.marks, func(m web.Fault) bool { return m.Cycle >= *f.SinceCycle }); at >= 0 {
			return new(r.closes.marks[at].At)
		}
	}
	if f.SinceSeconds != nil {
		return new(rounded(*f.SinceSeconds))
	}
	return nil
}

// fit lays the judge's rate through the middle of the readings, over the stretch in which they grew.
func (r *report) fit(f event.Finding, s *series.Series, column, recoveries int, since *float64) web.Values {
	var growth func(row int) float64
	switch {
	case f.Shape != event.ShapeSustained && f.Shape != "":
		return nil
	case f.PerRecovery != nil:
		growth = func(row int) float64 { return *f.PerRecovery * float64(s.Row(row)[recoveries]) }
	case f.PerHour != nil:
		growth = func(row int) float64 { return *f.PerHour * s.Time(row) / 3600 }
	default:
		return nil
	}
	from := r.measuredFrom()
	if since != nil {
		from = max(from, *since)
	}
	var offsets []float64
	for row := range s.Len() {
		if value := s.Row(row)[column]; s.Time(row) >= from && !series.IsMissing(value) {
			offsets = append(offsets, float64(value)-growth(row))
		}
	}
	if len(offsets) < 2 {
		return nil
	}
	slices.Sort(offsets)
	fit := make(web.Values, s.Len())
	for row := range fit {
		fit[row] = math.NaN()
		if s.Time(row) >= from {
			fit[row] = charted(f.Kind, offsets[len(offsets)/2]+growth(row))
		}
	}
	return fit
}

// measuredFrom is when the warm-up ended.
func (f *Fold) measuredFrom() float64 {
	if at := slices.IndexFunc(f.phases, func(p web.Phase) bool { return p.Name == event.PhaseBaseline || p.Name == event.PhaseSteady }); at >= 0 {
		return f.phases[at].At
	}
	return 0
}
