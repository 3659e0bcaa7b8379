// Package diag is the driver that needs no server: it does nothing, logs,
// delays, or fails on chosen cycles. It reads and writes no events.
package diag

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/param"
	"github.com/soakctl/soakctl/launcher/load/workload"
)

// Driver is the diag activity type.
var Driver = load.Driver{
	Name:    "diag",
	Summary: "does nothing, logs, delays or fails, to try the engine or a gate",
	Params: []param.Spec{
		{Name: "log", Help: "a line to print on standard error in each cycle"},
		{Name: "delay", Default: "0", Help: "how long each cycle takes"},
		{Name: "grow", Default: "0", Kind: param.Duration, Help: "added to the delay for each cycle that has run"},
		{Name: "erroroncycle", Kind: param.Of(parseCycles), Help: "cycles that fail, as in 5,100..110"},
		{Name: "errorevery", Default: "0", Kind: param.Between(0, math.MaxInt64), Help: "fail the cycles that are multiples of N"},
	},
	Fields: []string{"log", "delay"},
	New:    newClient,
}

var errPlanted = errors.New("planted error")

type op struct {
	line  *workload.Template // nil logs nothing
	delay time.Duration
}

type client struct {
	setup     *load.Setup
	ops       load.Ops[op]
	grow      time.Duration
	failOn    []param.Range
	failEvery int64

	grown   atomic.Int64
	failing atomic.Bool
}

func newClient(s *load.Setup) (load.Client, error) {
	ops, err := load.Compile(s, compile)
	if err != nil {
		return nil, err
	}
	c := &client{
		setup:     s,
		ops:       ops,
		grow:      s.Params.Duration("grow"),
		failOn:    param.Get(s.Params, "erroroncycle", parseCycles),
		failEvery: s.Params.Count("errorevery"),
	}
	if s.Params.String("leak") != "none" && c.failOn == nil && c.failEvery == 0 {
		return nil, errors.New("leak needs recoveries, and diag recovers only from its own errors: add errorevery=N errors=count")
	}
	return c, nil
}

func compile(o load.Op) (*op, error) {
	delay, err := param.ParseDuration(o.Fields["delay"])
	if err != nil {
		return nil, fmt.Errorf("delay: %w", err)
	}
	if text := o.Fields["log"]; text == "" || text == "noop" {
		return &op{delay: delay}, nil
	}
	line, err := o.Template("log")
	return &op{line: &line, delay: delay}, err
}

// Action gives every slot the same action, as it keeps nothing for each.
func (c *client) Action(int) load.Action { return c }

func (c *client) Do(ctx context.Context, cycle int64) error {
	op := c.ops.At(cycle)
	if op.line != nil {
		c.setup.Log.Print(load.Printable(op.line.Render(cycle)))
	}
	delay := op.delay
	if c.grow > 0 {
		delay += time.Duration(c.grown.Add(int64(c.grow))) - c.grow
	}
	if delay > 0 && !load.Pause(ctx, delay) {
		return ctx.Err()
	}
	if c.fails(cycle) {
		c.failing.Store(true)
		return errPlanted
	}
	if c.failing.Load() && c.failing.Swap(false) {
		c.setup.Meter.Recovered()
	}
	return nil
}

func (c *client) fails(cycle int64) bool {
	return c.failEvery > 0 && cycle%c.failEvery == 0 ||
		slices.ContainsFunc(c.failOn, func(r param.Range) bool { return r.From <= cycle && cycle < r.To })
}

// parseCycles reads single cycles and ranges, with commas between them.
func parseCycles(text string) ([]param.Range, error) {
	var ranges []param.Range
	for item := range strings.SplitSeq(strings.Trim(text, "[]"), ",") {
		if item = strings.Trim(item, `" `); !strings.Contains(item, "..") {
			item += "..+1"
		}
		r, err := param.ParseRange(item)
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}
