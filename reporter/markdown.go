package reporter

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
	"github.com/soakctl/soakctl/reporter/web"
)

// markdown builds a page out of blocks. Its methods escape the text that they are given.
type markdown struct {
	strings.Builder
}

// block starts a block of markup, after a blank line.
func (m *markdown) block(format string, args ...any) {
	if m.Len() > 0 {
		m.WriteByte('\n')
	}
	fmt.Fprintf(m, format+"\n", args...)
}

func (m *markdown) paragraph(text string) {
	if text != "" {
		m.block("%s", escapeLine(text))
	}
}

func (m *markdown) table(t web.Table) {
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	lines := []string{line(t.Header), line(slices.Repeat([]string{"---"}, len(t.Header)))}
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = escape(cell)
		}
		if t.Title != "" {
			// Scripts find a client's line in AceMQ's table by its first cell, so no
			// other table has the bare name there.
			cells[0] = "**" + cells[0] + "**"
		}
		lines = append(lines, line(cells))
	}
	if t.Title != "" {
		m.block("## %s", t.Title)
	}
	m.block("%s", strings.Join(lines, "\n"))
}

func (m *markdown) quote(lines []string) {
	quoted := make([]string, len(lines))
	for i, line := range lines {
		quoted[i] = "> " + escapeLine(line)
	}
	m.block("%s", strings.Join(quoted, "  \n"))
}

// writeMarkdown writes AceMQ's report. A release gate blocks each client that a
// "- " bullet of a FAILED report names, so a bullet names no innocent one.
func (r *report) writeMarkdown(w io.Writer) error {
	var m markdown
	m.block("# Soak — %s", escape(r.plan.Stamp))
	m.paragraph(r.method())
	m.block("**%s**", escape(string(r.verdict.Outcome)))
	if r.verdict.Outcome == event.Incomplete {
		m.paragraph("There is " + r.headline())
	}
	m.table(overview(r.rows))
	m.block("connections while settled: %s\nconnections immediately after a close: %s", r.rounds.settled, r.afterClose())
	r.markFindings(&m, len(r.verdict.Findings))
	if text := r.sensitivity(); text != "" {
		m.block("## Sensitivity")
		m.paragraph(text)
	}
	for _, table := range r.details() {
		m.table(table)
	}
	r.markRemarks(&m)
	m.block("Allowances: %s.\nReadings: %s", r.allowances(), codeSpan(r.readingsPath()))
	_, err := io.WriteString(w, m.String())
	return err
}

// markFindings writes a section for each status, with at most limit findings in each.
func (r *report) markFindings(m *markdown, limit int) {
	names := newRoster(r.rows)
	first := func(status event.Status, heading string) []event.Finding {
		findings := r.findings(status)
		if len(findings) > 0 {
			m.block("## %s", heading)
		}
		if len(findings) > limit {
			m.block("The first %d of %d:", limit, len(findings))
		}
		return findings[:min(limit, len(findings))]
	}
	bullets := func(findings []event.Finding) {
		lines := make([]string, len(findings))
		for i, f := range findings {
			lines[i] = "- " + names.bullet(f)
		}
		if len(lines) > 0 {
			m.block("%s", strings.Join(lines, "\n"))
		}
	}

	failures := first(event.StatusFailed, "What failed")
	bullets(failures)
	for _, f := range failures {
		if len(f.Output) > 0 {
			m.paragraph("The last output of " + f.Client + ":")
			m.quote(f.Output)
		}
	}

	known := first(event.StatusKnown, "Known upstream")
	if len(known) > 0 {
		m.block("These leaks lie in code that cannot be mended here. Each is allowed up to its ceiling, and fails past it.")
	}
	var listed []event.Finding
	for _, f := range known {
		failed := slices.ContainsFunc(failures, func(failure event.Finding) bool { return failure.Client == f.Client })
		if failed || r.verdict.Outcome != event.Failed {
			listed = append(listed, f)
		} else {
			m.paragraph(f.Message)
		}
	}
	bullets(listed)

	suspects := first(event.StatusSuspect, "Suspect")
	if len(suspects) > 0 {
		m.block("These do not fail the run unless it is strict.")
	}
	for _, f := range suspects {
		m.paragraph(f.Message)
	}
}

func (r *report) markRemarks(m *markdown) {
	remarks := r.remarks()
	if len(remarks) > 0 {
		m.block("## About this run")
	}
	for _, remark := range remarks {
		m.paragraph(remark)
	}
}

// codeSpan fences text with more backticks than it has in a row.
func codeSpan(text string) string {
	if text == "" {
		return "none"
	}
	text = phrase.Plain(text)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
