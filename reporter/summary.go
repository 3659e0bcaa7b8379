package reporter

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

// Terminal says how a summary is shown.
type Terminal struct {
	Colour bool
	// Width is the window's, in characters. Zero stands for a pipe.
	Width int
	// Files are the paths to list.
	Files []string
}

const (
	// summaryRows bounds the clients without findings that a summary lists.
	summaryRows = 50
	pipeWidth   = 120
	longestName = 32
)

// The colours, as parameters of the terminal's SGR sequence.
const (
	red    = "1;31"
	green  = "1;32"
	yellow = "33"
)

func (t Terminal) paint(colour, text string) string {
	if !t.Colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// sentences gives each that is not empty a line, broken between words to fit the window.
func (t Terminal) sentences(texts ...string) (lines []string) {
	for _, text := range texts {
		if text != "" {
			lines = append(lines, phrase.Wrap(phrase.Plain(text), t.Width))
		}
	}
	return lines
}

// labelled is a sentence that starts with a coloured word.
func (t Terminal) labelled(colour, label, text string) string {
	label = phrase.Plain(label)
	return t.paint(colour, label) + strings.TrimPrefix(phrase.Wrap(label+phrase.Plain(text), t.Width), label)
}

var statusColours = map[event.Status]string{event.StatusFailed: red, event.StatusSuspect: yellow, event.StatusKnown: yellow}

var outcomeColours = map[event.Outcome]string{event.Passed: green, event.Failed: red, event.Incomplete: yellow}

// WriteSummary writes the verdict for a terminal or a log. What matters most
// comes last, where the eye rests when a command ends.
func (f *Fold) WriteSummary(w io.Writer, v *event.Verdict, t Terminal) error {
	r := f.judged(v)
	var sections []string
	section := func(lines ...string) {
		if text := strings.TrimSpace(strings.Join(lines, "\n")); text != "" {
			sections = append(sections, text)
		}
	}
	rows, omitted := r.summaryRows()
	section(t.sentences(r.title() + ". " + r.schedule())...)
	section(t.overview(rows), omitted)
	section(t.sentences(r.measurements(rows)...)...)
	section(t.sentences(append(r.remarks(), r.sensitivity())...)...)
	section(plainLines(t.Files))
	section(r.findingLines(t)...)
	section(t.labelled(outcomeColours[v.Outcome], string(v.Outcome), ": "+r.headline()))
	_, err := io.WriteString(w, strings.Join(sections, "\n\n")+"\n")
	return err
}

// summaryRows keeps every client that has a finding, and counts the others that it leaves out.
func (r *report) summaryRows() (rows []row, omitted string) {
	if len(r.rows) <= summaryRows {
		return r.rows, ""
	}
	rows = r.worstFirst()
	kept := summaryRows
	for kept < len(rows) && rows[kept].status != "" {
		kept++
	}
	if kept < len(rows) {
		omitted = fmt.Sprintf("and %d more with no finding", len(rows)-kept)
	}
	return rows[:kept], omitted
}

// overview is the widest table that fits, and in a narrow window a line for each resource.
func (t Terminal) overview(rows []row) string {
	if len(rows) == 0 {
		return ""
	}
	width := cmp.Or(t.Width, pipeWidth)
	for _, spark := range []int{16, 12, 8, 6} {
		table := t.table(rows, spark)
		// The notes may wrap: they end the line, and so upset no column.
		if header, _, _ := strings.Cut(table, "\n"); utf8.RuneCountInString(header)+len("descriptor growth")-len("verdict") <= width {
			return table
		}
	}
	return aligned(func(w io.Writer) {
		for _, row := range rows {
			fmt.Fprintf(w, "%s: %s\n", phrase.Plain(row.Client), t.notes(row))
			for i, cell := range row.sparkCells(8) {
				fmt.Fprintf(w, "  %s\t%s\n", sparkTitles[i], cell)
			}
		}
	})
}

var sparkTitles = []string{"memory", "descriptors", "threads"}

// sparkCells are in the order of sparkTitles.
func (row row) sparkCells(width int) []string {
	figures := usageCells(row.Before, row.after())
	cells := make([]string, len(sparkTitles))
	lived := max(int(math.Round(row.lived*float64(width))), 1)
	for i, column := range []int{memoryColumn, descriptorsColumn, threadsColumn} {
		cells[i] = sparkline(row.totals, column, lived) + strings.Repeat(" ", width-lived+1) + figures[2*i] + "→" + figures[2*i+1]
	}
	return cells
}

func (t Terminal) table(rows []row, spark int) string {
	return aligned(func(w io.Writer) {
		fmt.Fprintf(w, "client\t%s\tverdict\n", strings.Join(sparkTitles, "\t"))
		for _, row := range rows {
			fmt.Fprintf(w, "%s\t%s\t%s\n", phrase.Clip(phrase.Plain(row.Client), longestName), strings.Join(row.sparkCells(spark), "\t"), t.notes(row))
		}
	})
}

func (t Terminal) notes(row row) string {
	if colour, troubled := statusColours[row.status]; troubled {
		return t.paint(colour, phrase.Plain(row.notes))
	}
	return row.notes
}

func aligned(write func(io.Writer)) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	write(w)
	_ = w.Flush()
	return strings.TrimRight(b.String(), "\n")
}

// measurements gives a line for each client's recoveries, processes and latency.
func (r *report) measurements(rows []row) (lines []string) {
	for _, row := range rows {
		for _, c := range recoveryRows(row) {
			line := fmt.Sprintf("%s: %s", row.Client, phrase.Plural(*row.Recoveries, "confirmed recovery", "confirmed recoveries"))
			if row.RecoverySeconds != nil {
				line += fmt.Sprintf(" in %s (median), %s (p99), %s (worst)", c[2], c[3], c[4])
			}
			if row.DialsPerRecovery != nil {
				line += ", dials per recovery " + c[5]
			}
			lines = append(lines, line)
		}
		for _, c := range partRows(row) {
			lines = append(lines, fmt.Sprintf("%s, %s: memory %s, descriptors %s, threads %s", row.Client, c[0], c[2], c[3], c[4]))
		}
		if row.P99Ms != nil {
			lines = append(lines, fmt.Sprintf("%s: p99 latency %s", row.Client, row.change(event.Latency)))
		}
	}
	return lines
}

func (r *report) findingLines(t Terminal) (lines []string) {
	drift := r.plan.Gate == event.Drift
	for _, status := range []event.Status{event.StatusKnown, event.StatusSuspect, event.StatusFailed} {
		for _, f := range r.findings(status) {
			if drift && status == event.StatusFailed {
				lines = append(lines, phrase.Wrap(failLine(f), t.Width))
			} else {
				lines = append(lines, t.labelled(statusColours[status], string(status)+":", " "+f.Message))
			}
			for _, line := range f.Output {
				lines = append(lines, "  | "+phrase.Plain(line))
			}
		}
	}
	if drift && r.verdict.Outcome == event.Passed {
		lines = append(lines, r.passLine())
	}
	return lines
}
