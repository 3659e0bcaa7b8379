package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// Change is how a figure of run B stands against run A.
type Change string

// The changes.
const (
	Same   Change = "same"
	Better Change = "better"
	Worse  Change = "worse"
	// Unknown marks a figure that only one run has, or that the two count differently.
	Unknown Change = "unknown"
)

// Comparison sets two runs side by side.
type Comparison struct {
	// Worse says that B leaks or lags more than A beyond the noise, or fails
	// in a way that A does not.
	Worse bool `json:"worse"`
	// Incomparable says why the runs cannot show that B is no worse. It is empty
	// where they can, and where Worse is set.
	Incomparable string `json:"incomparable,omitempty"`
	Rows         []Row  `json:"rows"`
}

// Row is one figure of one client.
type Row struct {
	Client string `json:"client"`
	// Figure is a kind of resource, "p99 latency", "time to recover", or the
	// kind of a failure that has no figure.
	Figure string `json:"figure"`
	// Unit reads after the values: "kB per recovery", "ms", "failures".
	Unit string `json:"unit"`
	// A and B are nil where that run lacks the figure.
	A      *Estimate `json:"a"`
	B      *Estimate `json:"b"`
	Change Change    `json:"change"`
}

// Estimate is a figure with its bounds.
type Estimate struct {
	Value float64     `json:"value"`
	Low   float64     `json:"low"`
	High  float64     `json:"high"`
	Shape event.Shape `json:"shape,omitempty"`
}

// Compare sets run B against run A, client by client. Two runs of one client
// each are compared whatever its names.
func Compare(a, b event.Verdict) Comparison {
	result := Comparison{Rows: []Row{}}
	shared, doubt := 0, ""
	for _, cb := range b.Clients {
		i := slices.IndexFunc(a.Clients, func(ca event.ClientVerdict) bool { return ca.Client == cb.Client })
		if len(a.Clients) == 1 && len(b.Clients) == 1 {
			i = 0
		}
		if i < 0 {
			result.Rows = append(result.Rows, Row{Client: cb.Client, Figure: "only in B", Change: Unknown})
			if len(failures(b, cb.Client)) > 0 {
				doubt = cmp.Or(doubt, cb.Client+" fails in B, and A has no such client")
			}
			continue
		}
		rows := slices.Concat(compareTrends(a.Clients[i], cb), compareLags(a.Clients[i], cb))
		inA, inB := failures(a, a.Clients[i].Client), failures(b, cb.Client)
		rows = compareFailures(rows, inA, inB)
		doubt = cmp.Or(doubt, unproven(a.Clients[i], cb, inA, inB))
		for _, row := range rows {
			row.Client = cb.Client
			result.Rows = append(result.Rows, row)
			result.Worse = result.Worse || row.Change == Worse
			if row.Change != Unknown {
				shared++
			}
		}
	}
	for _, ca := range a.Clients {
		named := func(cb event.ClientVerdict) bool { return cb.Client == ca.Client }
		if len(a.Clients)+len(b.Clients) > 2 && !slices.ContainsFunc(b.Clients, named) {
			result.Rows = append(result.Rows, Row{Client: ca.Client, Figure: "only in A", Change: Unknown})
		}
	}
	switch {
	case result.Worse:
	case a.Outcome == event.Incomplete:
		result.Incomparable = "A is incomplete: " + a.Reason
	case b.Outcome == event.Incomplete:
		result.Incomparable = "B is incomplete: " + b.Reason
	case doubt != "":
		result.Incomparable = doubt
	case shared == 0:
		result.Incomparable = "the runs have no client and figure in common"
	}
	return result
}

// unproven says why like figures would not show that a client leaks no more in B, or gives "".
func unproven(a, b event.ClientVerdict, inA, inB []event.Finding) string {
	blind := func(f event.Finding) bool { return f.Kind == event.Liveness || f.Rule == disturbedRule }
	known := func(row Row) bool { return row.Change != Unknown }
	switch {
	case a.Gone && b.Gone:
		return b.Client + " died in both runs"
	case slices.ContainsFunc(inA, blind) && slices.ContainsFunc(inB, blind):
		return b.Client + " went untested or unmeasured in both runs"
	case !a.Gone && !slices.ContainsFunc(compareTrends(a, b), known):
		return "the runs have no rate of growth of " + b.Client + " in common: that takes runs of one schedule, and a gate other than allowances"
	default:
		return ""
	}
}

func estimateOf(t event.Trend) *Estimate { return &Estimate{t.Rate, t.Low, t.High, t.Shape} }

func compareTrends(a, b event.ClientVerdict) []Row {
	var rows []Row
	for _, tb := range b.Trends {
		row := Row{Figure: string(tb.Kind), Unit: fmt.Sprintf("per %s", tb.Per), B: estimateOf(tb), Change: Unknown}
		if tb.Kind == event.Memory {
			row.Unit = "kB " + row.Unit
		}
		if i := slices.IndexFunc(a.Trends, func(ta event.Trend) bool { return ta.Kind == tb.Kind && ta.Per == tb.Per }); i >= 0 {
			row.A, row.Change = estimateOf(a.Trends[i]), order(a.Trends[i], tb, leaksMore)
		}
		rows = append(rows, row)
	}
	return rows
}

func order[T any](a, b T, exceeds func(x, y T) bool) Change {
	switch {
	case exceeds(b, a):
		return Worse
	case exceeds(a, b):
		return Better
	default:
		return Same
	}
}

// Two runs of the same code differ by more than either run's own bounds show,
// as machines and their load differ. A figure must also be higher by these factors.
const (
	leakMargin = 1.2
	lagMargin  = 1.5
	// recoveryGrain is the seconds by which jitter and polling move a recovery.
	recoveryGrain = 0.1
)

// leaksMore asks for sustained growth, because warm-up and steps are no leak.
func leaksMore(x, y event.Trend) bool {
	noise := math.Hypot(x.Rate-x.Low, y.High-y.Rate)
	return x.Shape == event.ShapeSustained && x.Rate-y.Rate > noise && x.Rate > leakMargin*y.Rate
}

const latencyFigure = "p99 latency"

func compareLags(a, b event.ClientVerdict) []Row {
	latency := func(c event.ClientVerdict) *Estimate {
		if c.P99Ms == nil {
			return nil
		}
		return &Estimate{Value: c.P99Ms.Median, Low: c.P99Ms.Low, High: c.P99Ms.High}
	}
	recovery := func(c event.ClientVerdict) *Estimate {
		if c.RecoverySeconds == nil {
			return nil
		}
		median := c.RecoverySeconds.Median
		// The tail's reach stands for the spread, which a median's error shrinks with.
		reach := recoveryGrain
		if c.Recoveries != nil && *c.Recoveries > 0 {
			reach += (c.RecoverySeconds.P99 - median) / math.Sqrt(float64(*c.Recoveries))
		}
		return &Estimate{Value: median, Low: max(0, median-reach), High: median + reach}
	}
	rows := []Row{
		{Figure: latencyFigure, Unit: "ms", A: latency(a), B: latency(b), Change: Unknown},
		{Figure: "time to recover", Unit: "s", A: recovery(a), B: recovery(b), Change: Unknown},
	}
	for i, row := range rows {
		if row.A != nil && row.B != nil {
			rows[i].Change = order(row.A, row.B, func(x, y *Estimate) bool { return x.Low > y.High && x.Value > lagMargin*y.Value })
		}
	}
	return slices.DeleteFunc(rows, func(row Row) bool { return row.A == nil && row.B == nil })
}

// failures lists a client's first failed finding of each kind.
func failures(v event.Verdict, client string) []event.Finding {
	var found []event.Finding
	for _, f := range v.Findings {
		if f.Client == client && f.Status == event.StatusFailed && ofKind(found, f.Kind) == nil {
			found = append(found, f)
		}
	}
	return found
}

func ofKind(findings []event.Finding, kind event.Kind) *event.Finding {
	if i := slices.IndexFunc(findings, func(f event.Finding) bool { return f.Kind == kind }); i >= 0 {
		return &findings[i]
	}
	return nil
}

// leakOf gives the rate at which a finding says that one process leaks.
func leakOf(f *event.Finding) (event.Trend, bool) {
	if f == nil || f.PerHour == nil || f.Low == nil || f.High == nil {
		return event.Trend{}, false
	}
	return event.Trend{Kind: f.Kind, Shape: f.Shape, Per: event.PerHour, Rate: *f.PerHour, Low: *f.Low, High: *f.High}, true
}

// compareFailures adds a row for each kind of failure that only one run has,
// unless that resource's own row already says as much. A client that died leaks
// nothing. Where both leak, the findings' rates replace those of the tree's
// totals, which under churn only rise and fall.
func compareFailures(rows []Row, a, b []event.Finding) []Row {
	for i, row := range rows {
		ta, leaksA := leakOf(ofKind(a, event.Kind(row.Figure)))
		tb, leaksB := leakOf(ofKind(b, event.Kind(row.Figure)))
		if leaksA && leaksB {
			rows[i].A, rows[i].B, rows[i].Change = estimateOf(ta), estimateOf(tb), order(ta, tb, leaksMore)
		}
	}
	none, one := &Estimate{}, &Estimate{Value: 1, Low: 1, High: 1}
	add := func(in, notIn []event.Finding, row Row) {
		for _, f := range in {
			if row.Figure = string(f.Kind); f.Kind == event.Latency {
				row.Figure = latencyFigure
			}
			said := func(r Row) bool { return r.Figure == row.Figure && r.Change == row.Change }
			if ofKind(notIn, f.Kind) == nil && !slices.ContainsFunc(rows, said) {
				rows = append(rows, row)
			}
		}
	}
	add(b, a, Row{Unit: "failures", A: none, B: one, Change: Worse})
	add(a, b, Row{Unit: "failures", A: one, B: none, Change: Better})
	return rows
}
