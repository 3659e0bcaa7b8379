package reporter

import (
	"fmt"
	"strconv"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
	"github.com/soakctl/soakctl/reporter/web"
)

var usageHeader = []string{"RSS before", "RSS after", "fds before", "fds after", "threads before", "threads after"}

// usageCells are in the order of usageHeader.
func usageCells(before, after event.Usage) []string {
	return []string{
		phrase.Megabytes(before.RSSKB), phrase.Megabytes(after.RSSKB),
		phrase.Count(before.Descriptors), phrase.Count(after.Descriptors),
		phrase.Count(before.Threads), phrase.Count(after.Threads),
	}
}

// after is what the client held at the end. One that is gone holds nothing.
func (row row) after() event.Usage {
	if row.Gone {
		return event.Usage{Descriptors: new(int64), Threads: new(int64)}
	}
	return row.After
}

// overview is AceMQ's table.
func overview(rows []row) web.Table {
	t := web.Table{Header: append(append([]string{"library"}, usageHeader...), "verdict")}
	for _, row := range rows {
		t.Rows = append(t.Rows, append(append([]string{row.Client}, usageCells(row.Before, row.after())...), row.notes))
	}
	return t
}

// detailTables lists the tables after the overview, each with its rows for one client.
var detailTables = []struct {
	title  string
	header []string
	rows   func(row) [][]string
}{
	{"Recoveries", []string{"faults that hit", "confirmed", "median time", "p99 time", "worst time", "dials per recovery"}, recoveryRows},
	{"Trends", []string{"resource", "shape", "growth", "bounds", "smallest leak it could see"}, trendRows},
	{"Processes", []string{"process", "lifetimes", "memory", "descriptors", "threads"}, partRows},
	{"Latency", []string{"p99 before", "p99 after", "p99 overall"}, latencyRows},
}

// details gives the detail tables that have something to say.
func (r *report) details() []web.Table {
	tables := []web.Table{}
	for _, detail := range detailTables {
		t := web.Table{Title: detail.title, Header: append([]string{"client"}, detail.header...)}
		for _, row := range r.rows {
			for _, cells := range detail.rows(row) {
				t.Rows = append(t.Rows, append([]string{row.Client}, cells...))
			}
		}
		if len(t.Rows) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

func recoveryRows(row row) [][]string {
	if row.Recoveries == nil || *row.Recoveries == 0 && row.hits == 0 {
		return nil
	}
	cells := []string{strconv.Itoa(row.hits), strconv.Itoa(*row.Recoveries), phrase.Absent, phrase.Absent, phrase.Absent, phrase.Absent}
	if row.hits == unread {
		cells[0] = phrase.Absent
	}
	if s := row.RecoverySeconds; s != nil {
		copy(cells[2:], []string{phrase.Duration(s.Median), phrase.Duration(s.P99), phrase.Duration(s.Worst)})
	}
	if row.DialsPerRecovery != nil {
		cells[5] = phrase.Number(*row.DialsPerRecovery)
	}
	return [][]string{cells}
}

func trendRows(row row) (rows [][]string) {
	for _, t := range row.Trends {
		if t.Kind == event.Processes && t.Shape == event.ShapeFlat && row.mostInTree == 0 {
			// A client of one process has nothing to say of them.
			continue
		}
		detectable := phrase.Absent
		if t.Detectable != nil {
			detectable = amount(t.Kind, *t.Detectable)
		}
		rows = append(rows, []string{string(t.Kind), string(t.Shape), rate(t.Kind, t.Rate, t.Per), bounds(t.Kind, t.Low, t.High), detectable})
	}
	return rows
}

func partRows(row row) (rows [][]string) {
	for _, p := range row.Parts {
		name := string(p.Role)
		if p.Name != "" {
			name += " " + p.Name
		}
		rows = append(rows, []string{
			name, strconv.Itoa(p.Lifetimes),
			change(event.Memory, p.Before.RSSKB, p.After.RSSKB),
			change(event.Descriptors, p.Before.Descriptors, p.After.Descriptors),
			change(event.Threads, p.Before.Threads, p.After.Threads),
		})
	}
	return rows
}

func latencyRows(row row) [][]string {
	l := row.P99Ms
	if l == nil {
		return nil
	}
	overall := fmt.Sprintf("%s (%s)", amount(event.Latency, l.Median), bounds(event.Latency, l.Low, l.High))
	if l.Before == 0 {
		return [][]string{{phrase.Absent, phrase.Absent, overall}}
	}
	return [][]string{{amount(event.Latency, l.Before), amount(event.Latency, l.After), overall}}
}

func rate(kind event.Kind, value float64, per event.Unit) string {
	return signed(kind, value) + " per " + string(per)
}

func bounds(kind event.Kind, low, high float64) string {
	return amount(kind, low) + " to " + amount(kind, high)
}

func change(kind event.Kind, before, after *int64) string {
	word := func(value *int64) string {
		if value == nil {
			return phrase.Absent
		}
		return amount(kind, float64(*value))
	}
	return word(before) + " → " + word(after)
}
