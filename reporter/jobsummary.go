package reporter

import (
	"errors"
	"fmt"
	"os"

	"github.com/soakctl/soakctl/bus/event"
)

// jobSummaryRows keeps a run of any size far below GitHub's limit of 1 MiB a step.
const jobSummaryRows = 50

// AppendJobSummary adds the verdict to a GitHub Actions job summary: the file
// that GITHUB_STEP_SUMMARY names. With an empty path it does nothing.
func (f *Fold) AppendJobSummary(path string, v *event.Verdict) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	if err == nil {
		_, err = file.WriteString("\n" + f.judged(v).jobSummary())
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot add to the job summary: %w", err)
	}
	return nil
}

func (r *report) jobSummary() string {
	sign := map[event.Outcome]string{event.Passed: "✅", event.Failed: "❌", event.Incomplete: "⚠️"}[r.verdict.Outcome]
	var m markdown
	m.block("# %s %s: %s", sign, escape(r.title()), escape(string(r.verdict.Outcome)))
	m.paragraph(r.headline())
	r.markFindings(&m, jobSummaryRows)
	m.block("## Clients")
	rows := r.worstFirst()
	if len(rows) > jobSummaryRows {
		m.block("The first %d of %d, the worst first:", jobSummaryRows, len(rows))
		rows = rows[:jobSummaryRows]
	}
	m.table(overview(rows))
	m.paragraph(r.method())
	m.paragraph(r.sensitivity())
	r.markRemarks(&m)
	return m.String()
}
