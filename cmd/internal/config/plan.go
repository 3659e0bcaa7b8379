package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
)

// driftReadings is the fewest readings that the drift gate judges. Unless the
// plan sizes the two stretches itself, they must all come after the warm-up.
const driftReadings = 4

// Plan resolves the request into a soak that starts now.
func (r Request) Plan() (*event.Plan, error) {
	res, err := r.resolver()
	if err != nil {
		return nil, err
	}
	plan, err := res.loads()
	if err != nil {
		return nil, err
	}
	if plan.Faults, err = res.faults(); err != nil {
		return nil, err
	}
	if plan.Limits, err = res.limits(); err != nil {
		return nil, err
	}
	if err := res.checkKnown(plan); err != nil {
		return nil, err
	}
	plan.Limits.Known = slices.DeleteFunc(plan.Limits.Known, func(k event.KnownUpstream) bool {
		return !slices.ContainsFunc(plan.Clients, func(c event.Client) bool { return c.Name == k.Client })
	})
	if err := res.checkSchedule(); err != nil {
		return nil, err
	}
	res.nameFiles(plan, time.Now())
	return plan, nil
}

// Loads resolves the request for starting its clients without a soak.
func (r Request) Loads() (*event.Plan, error) {
	res, err := r.resolver()
	if err != nil {
		return nil, err
	}
	return res.loads()
}

// Standing resolves the request for looking at loads or stopping them. Unless
// the flags pick clients, it has the defined ones and all that have a pid file.
func (r Request) Standing() (*event.Plan, error) {
	res, err := r.resolver()
	if err != nil {
		return nil, err
	}
	names := res.Clients
	if defined := res.defined(); !res.user.Has("clients") && !res.checkout && len(defined) > 0 {
		names = defined
	}
	if err := checkNames("client", names); err != nil {
		return nil, err
	}
	for _, name := range res.standing() {
		if !r.Flags.Has("clients") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	plan := res.base()
	for _, name := range names {
		if res.Launch[name].Host == "" {
			plan.Clients = append(plan.Clients, event.Client{Name: name})
		}
	}
	return plan, nil
}

func (r *resolver) base() *event.Plan {
	return &event.Plan{
		Tool: bus.Build(), Leg: r.leg, Workspace: r.Workspace, StateDir: r.StateDir,
		Keep: r.Keep, Gate: r.Gate, Schedule: r.schedule(),
	}
}

func (r *resolver) loads() (plan *event.Plan, err error) {
	plan = r.base()
	if plan.Clients, err = r.clients(); err != nil {
		return nil, err
	}
	return plan, r.addresses(plan)
}

func (s Settings) schedule() event.Schedule {
	schedule := event.Schedule{
		WarmupSeconds: s.WarmupSeconds, SampleSeconds: s.SampleSeconds, StartupSeconds: s.StartupSeconds, Readings: s.Readings,
	}
	if s.Gate == event.Drift {
		schedule.DurationSeconds = s.DurationSeconds
		// A load that prints a row for each reading has its first only after one interval.
		schedule.StartupSeconds += s.SampleSeconds
		return schedule
	}
	schedule.Cycles, schedule.CycleSeconds, schedule.CooldownSeconds = s.Cycles, s.CycleSeconds, s.CooldownSeconds
	schedule.ReadingGapSeconds, schedule.Fast = s.ReadingGapSeconds, s.Fast
	return schedule
}

func (r *resolver) checkSchedule() error {
	if r.Gate != event.Drift {
		switch {
		case r.Flags.Has("durationSeconds") || r.File.Has("durationSeconds") && !r.user.Has("gate"):
			return errors.New("a duration belongs to the drift gate: add --gate drift, or set the length with --cycles")
		case r.Readings < 1:
			return errors.New("readings must be at least 1: a verdict needs a baseline")
		}
		return nil
	}
	if r.SampleSeconds == 0 {
		return errors.New("under the drift gate, sampleSeconds must be more than 0")
	}
	const slack = 1e-9
	all := int(r.DurationSeconds/r.SampleSeconds + slack)
	warming := int(max(math.Ceil(r.WarmupSeconds/r.SampleSeconds-slack), 1)) - 1
	need := max(cmp.Or(2*r.Readings, driftReadings), driftReadings-warming)
	if left := max(all-warming, 0); left < need {
		return fmt.Errorf("too few readings: %g s with a warm-up of %g s, read every %g s, leaves %d after the warm-up and the drift gate needs %d; "+
			"lengthen --duration, or shorten --warmup or --sample-seconds", r.DurationSeconds, r.WarmupSeconds, r.SampleSeconds, left, need)
	}
	return nil
}

// nameFiles stamps the plan, with the first second from now that no earlier run has used.
func (r *resolver) nameFiles(plan *event.Plan, now time.Time) {
	for ; ; now = now.Add(time.Second) {
		plan.Stamp = now.UTC().Format("20060102-150405")
		plan.Files = FilesOf(plan, filepath.Join(r.ReportDir, "soak-"+plan.Stamp), filepath.Join(r.StateDir, "soak-"+plan.Stamp))
		if !exists(plan.Files.Log) && !exists(plan.Files.Markdown) {
			break
		}
	}
	if r.JUnit != "" {
		plan.Files.JUnit = within(r.Workspace, r.JUnit)
	}
	if r.CSV != "" && r.Gate == event.Drift {
		plan.Files.CSV = within(r.Workspace, r.CSV)
	}
}

// FilesOf names the files of a plan's gate: the reports after one path, and the log and raw readings after another.
func FilesOf(plan *event.Plan, reports, raw string) event.Files {
	files := event.Files{Log: raw + ".events.jsonl", Markdown: reports + ".md", JSON: reports + ".json", HTML: reports + ".html"}
	if plan.Gate == event.Drift {
		files.CSV = raw + ".csv"
	} else {
		files.TSV, files.Closes = raw+".tsv", raw+".closes"
	}
	return files
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
