package nightly

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

// tableKinds are the table's columns of figures.
var tableKinds = []event.Kind{event.Memory, event.Descriptors, event.Threads, event.Latency}

// Write lists the nights with a row for each leg, and then what creeps.
func (h History) Write(out io.Writer) error {
	if len(h.Nights) == 0 {
		_, err := fmt.Fprintf(out, "there are no nights in %s\n", phrase.Plain(h.Dir))
		return err
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "night\tresult\tcommit\tleg\tresult\tmemory\tdescriptors\tthreads\tp99\twhy")
	for _, night := range h.Nights {
		for _, row := range night.rows() {
			for i := range row {
				row[i] = phrase.Plain(row[i])
			}
			fmt.Fprintln(table, strings.Join(row, "\t"))
		}
	}
	_ = table.Flush()
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimSpace(line))
	}
	lines = append(lines, "")
	for _, creep := range h.Creeps {
		lines = append(lines, "creeping: "+phrase.Plain(creep.String()))
	}
	if len(h.Creeps) == 0 {
		lines = append(lines, "No figure is seen to creep. It takes five nights of one schedule to tell.")
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

func (n Night) rows() (rows [][]string) {
	commit := cmp.Or(n.Commit[:min(len(n.Commit), 10)], phrase.Absent)
	if n.Dirty {
		commit += "+"
	}
	legs := n.Legs
	if len(legs) == 0 {
		legs = []Leg{{Name: phrase.Absent, Status: phrase.Absent}}
	}
	for _, leg := range legs {
		row := []string{n.Date, string(n.Status), commit, leg.Name, string(leg.Status)}
		for _, kind := range tableKinds {
			row = append(row, leg.total(kind))
		}
		why := ""
		if len(leg.Reasons) > 0 {
			why = leg.Reasons[0]
		} else if leg.Status != Passed {
			why = n.Reason
		}
		rows = append(rows, append(row, phrase.Clip(why, 80)))
	}
	return rows
}

// total adds up what the leg's processes held. Of latencies it takes the worst.
func (l Leg) total(kind event.Kind) string {
	total, shown := 0.0, phrase.Absent
	for _, f := range l.Figures {
		if f.Kind != kind {
			continue
		}
		if kind == event.Latency {
			total = max(total, f.Value)
		} else {
			total += f.Value
		}
		shown = f.Show(total)
	}
	return shown
}
