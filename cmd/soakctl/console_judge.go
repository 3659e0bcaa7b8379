package main

import (
	"context"
	"strconv"

	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/cmd/internal/replay"
	"github.com/soakctl/soakctl/judge"
	"github.com/soakctl/soakctl/reporter/console"
	"github.com/soakctl/soakctl/reporter/phrase"
	"github.com/soakctl/soakctl/reporter/web"
)

// consoleJudge replays as `soakctl replay` does, and writes no file.
type consoleJudge struct{}

func (consoleJudge) Again(ctx context.Context, path string, limits *console.Limits) (console.Judged, error) {
	flags, err := layerOf(limitChoices(limits))
	if err != nil {
		return console.Judged{}, err
	}
	run, err := replay.Judge(ctx, path, replay.Options{Request: config.Request{Flags: flags}})
	if err != nil {
		return console.Judged{}, err
	}
	l := run.Plan.Limits
	return console.Judged{View: run.Fold.View(run.Verdict), Limits: console.Limits{
		Gate: run.Plan.Gate, Descriptors: l.Descriptors, Threads: l.Threads, Processes: l.Processes,
		MemoryFactor: l.MemoryFactor, LatencyFactor: l.LatencyFactor, ErrorRate: l.ErrorRate, StallSeconds: l.StallSeconds, Strict: l.Strict,
	}}, nil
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
