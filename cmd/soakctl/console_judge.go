package main

import (
	"context"
	"io"
	"strconv"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/eventlog"
	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/cmd/internal/replay"
	"github.com/soakctl/soakctl/judge"
	"github.com/soakctl/soakctl/reporter/console"
	"github.com/soakctl/soakctl/reporter/phrase"
	"github.com/soakctl/soakctl/reporter/web"
)

// consoleJudge replays as `soakctl replay` does, and writes no file.
type consoleJudge struct{}

func (consoleJudge) Limits(ctx context.Context, path string) (console.Limits, error) {
	plan, err := recordedPlan(ctx, path)
	if err != nil {
		return console.Limits{}, err
	}
	l := plan.Limits
	return console.Limits{
		Gate: plan.Gate, Descriptors: l.Descriptors, Threads: l.Threads, Processes: l.Processes,
		MemoryFactor: l.MemoryFactor, LatencyFactor: l.LatencyFactor, ErrorRate: l.ErrorRate, StallSeconds: l.StallSeconds, Strict: l.Strict,
	}, nil
}

// recordedPlan reads only the first event of a log. Another tool's recording has no plan until it is imported.
func recordedPlan(ctx context.Context, path string) (plan *event.Plan, err error) {
	if origin, err := eventlog.OriginOf(path); err == nil && origin == "" {
		_ = eventlog.Read(path, func(e event.Event) error {
			plan, _ = e.Data.(*event.Plan)
			return io.EOF
		})
	}
	if plan != nil {
		return plan, nil
	}
	run, err := replay.Judge(ctx, path, replay.Options{})
	if err != nil {
		return nil, err
	}
	return run.Plan, nil
}

func (consoleJudge) Again(ctx context.Context, path string, limits *console.Limits) (web.View, error) {
	flags, err := layerOf(limitChoices(limits))
	if err != nil {
		return web.View{}, err
	}
	run, err := replay.Judge(ctx, path, replay.Options{Request: config.Request{Flags: flags}})
	if err != nil {
		return web.View{}, err
	}
	return run.Fold.View(run.Verdict), nil
}

func limitChoices(l *console.Limits) []choice {
	if l == nil {
		return nil
	}
	return []choice{
		{"gate", string(l.Gate)}, {"strict", strconv.FormatBool(l.Strict)},
		{"allow-descriptors", strconv.Itoa(l.Descriptors)}, {"allow-threads", strconv.Itoa(l.Threads)}, {"allow-processes", strconv.Itoa(l.Processes)},
		{"memory-factor", phrase.Exact(l.MemoryFactor)}, {"latency-factor", phrase.Exact(l.LatencyFactor)},
		{"error-rate", phrase.Exact(l.ErrorRate)}, {"stall-seconds", phrase.Exact(l.StallSeconds)},
	}
}

func (consoleJudge) Compare(ctx context.Context, pathA, pathB string) (console.Comparison, error) {
	a, err := replay.Judge(ctx, pathA, replay.Options{})
	if err != nil {
		return console.Comparison{}, err
	}
	b, err := replay.Judge(ctx, pathB, replay.Options{})
	if err != nil {
		return console.Comparison{}, err
	}
	c := judge.Compare(*a.Verdict, *b.Verdict)
	table := web.Table{Title: "Figures", Header: []string{"client", "figure", "unit", "A", "B", "B is"}}
	for _, row := range c.Rows {
		table.Rows = append(table.Rows, []string{row.Client, row.Figure, row.Unit, estimate(row.A), estimate(row.B), string(row.Change)})
	}
	return console.Comparison{Worse: c.Worse, Incomparable: c.Incomparable, Figures: table}, nil
}
