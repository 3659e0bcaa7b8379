// Package replay judges a recorded run again, with the same folds as a live
// one and no server or load. It reads every event and writes none.
package replay

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/eventlog"
	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/judge"
	"github.com/soakctl/soakctl/reporter"
)

// Options says what differs from the recorded run.
type Options struct {
	// Request holds the gate and limits to lay over the recorded ones.
	Request config.Request
	// ReportDir and JUnit are where files go. Without them none is written.
	ReportDir, JUnit string
}

// Run is a recorded run, judged afresh.
type Run struct {
	Plan    *event.Plan
	Verdict *event.Verdict
	// Fold can give the run in any of the reports' forms.
	Fold *reporter.Fold
	// Written lists the files that were asked for.
	Written []string
}

// Judge replays an event log, an AceMQ .tsv or a cMCP .csv.
func Judge(ctx context.Context, path string, options Options) (*Run, error) {
	run, verdicts := &Run{}, judge.New()
	each := func(e event.Event) error {
		if run.Plan == nil {
			if err := run.begin(e, path, options); err != nil {
				return err
			}
		}
		verdicts.Add(e)
		run.Fold.Add(e)
		return ctx.Err()
	}
	err := read(path, options.Request, each)
	if run.Fold != nil {
		defer run.Fold.Close()
	}
	if err != nil {
		return nil, err
	}
	run.Verdict = new(verdicts.Verdict())
	run.Written, err = run.Fold.WriteFiles(run.Verdict)
	return run, err
}

func read(path string, request config.Request, each func(event.Event) error) error {
	origin, err := eventlog.OriginOf(path)
	if err != nil {
		return err
	}
	if origin == "" {
		return eventlog.Read(path, each)
	}
	base, err := request.ImportPlan(origin)
	if err != nil {
		return err
	}
	return eventlog.Import(path, base, each)
}

// begin changes the plan in the first event, which is all that the folds know of the limits.
func (r *Run) begin(first event.Event, input string, options Options) error {
	plan, ok := first.Data.(*event.Plan)
	if !ok {
		return fmt.Errorf("%s does not start with a plan", input)
	}
	if err := options.Request.Rejudge(plan); err != nil {
		return err
	}
	files, err := outputs(plan, input, options)
	if err != nil {
		return err
	}
	r.Plan, r.Fold = plan, reporter.New(files)
	return nil
}

// A log is not trusted to name a path.
var safeStamp = regexp.MustCompile(`^[\w-]+$`)

func outputs(plan *event.Plan, input string, options Options) (files event.Files, err error) {
	if options.ReportDir != "" {
		base := filepath.Join(options.ReportDir, "soak")
		if safeStamp.MatchString(plan.Stamp) {
			base += "-" + plan.Stamp
		}
		files = config.FilesOf(plan, base, base)
		if plan.Imported != "" {
			// The recording is its own raw readings.
			files.TSV, files.Closes, files.CSV = "", "", ""
		}
	}
	files.Log, files.JUnit = "", options.JUnit
	source, err := os.Stat(input)
	if err != nil {
		return files, err
	}
	for _, path := range []string{files.Markdown, files.JSON, files.HTML, files.TSV, files.Closes, files.CSV, files.JUnit} {
		if target, err := os.Stat(path); err == nil && os.SameFile(source, target) {
			return files, fmt.Errorf("writing %s would overwrite the file that is being replayed: choose another place", path)
		}
	}
	return files, nil
}
