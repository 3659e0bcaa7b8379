package nightly

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/cmd/internal/conductor"
	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/cmd/internal/replay"
	"github.com/soakctl/soakctl/reporter"
	"github.com/soakctl/soakctl/reporter/live"
)

// mostReasons keeps a record small. The leg's report has them all.
const mostReasons = 5

// soak runs one leg, with all its files in the night's folder.
func (r *runner) soak(ctx context.Context, spec config.NightLeg) Leg {
	leg := Leg{Name: spec.Name, Status: Incomplete}
	plan, err := spec.Request.Plan()
	var verdict *event.Verdict
	if err == nil {
		r.place(plan)
		verdict, err = r.conduct(ctx, plan)
	}
	if err != nil {
		r.log.say("FAIL harness: %s has no verdict: %v", spec.Name, err)
		leg.Reasons = []string{err.Error()}
		return leg
	}
	leg.Status, leg.Schedule, leg.Figures = Status(verdict.Outcome), plan.Schedule, figuresOf(plan, verdict)
	if verdict.Reason != "" {
		leg.Reasons = append(leg.Reasons, verdict.Reason)
	}
	for _, f := range verdict.Findings {
		if f.Status == event.StatusFailed && len(leg.Reasons) < mostReasons {
			leg.Reasons = append(leg.Reasons, f.Message)
		}
	}
	return leg
}

func (r *runner) place(plan *event.Plan) {
	junit, base := plan.Files.JUnit != "", filepath.Join(r.dir, plan.Leg)
	if plan.Files = config.FilesOf(plan, base, base); junit {
		plan.Files.JUnit = legFiles(r.dir, plan.Leg).JUnit
	}
	// A kept load would disturb the next leg, and be adopted tomorrow in place of the new build.
	plan.Keep = false
}

func (r *runner) conduct(ctx context.Context, plan *event.Plan) (*event.Verdict, error) {
	view := live.New(r.log)
	verdict, err := conductor.Run(ctx, plan, conductor.Options{Bus: r.Bus, Watch: view.Add})
	view.Close()
	if err != nil {
		return nil, err
	}
	// The summary is a function of the log, as the reports are.
	run, err := replay.Judge(context.WithoutCancel(ctx), plan.Files.Log, replay.Options{})
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(r.log)
	return verdict, errors.Join(
		run.Fold.WriteSummary(r.log, verdict, reporter.Terminal{Files: []string{plan.Files.Markdown}}),
		run.Fold.AppendJobSummary(os.Getenv("GITHUB_STEP_SUMMARY"), verdict),
	)
}
