package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// maxSequence bounds the sum of the ratios.
const maxSequence = 1_000_000

// sequencers give the place of an op's nth turn. Turns with the same place keep the order of the ops.
var sequencers = map[string]func(nth, ratio int64) float64{
	"bucket":   func(nth, _ int64) float64 { return float64(nth) },
	"concat":   func(_, _ int64) float64 { return 0 },
	"interval": func(nth, ratio int64) float64 { return float64(nth) / float64(ratio) },
}

// Sequence lays ops out by their ratios, as indexes into ops. Cycle n runs entry n modulo the length.
func Sequence(ops []Op, sequencer string) ([]int, error) {
	place, ok := sequencers[sequencer]
	if !ok {
		return nil, fmt.Errorf("unknown seq %q: use bucket, concat or interval", sequencer)
	}
	type turn struct {
		op    int
		place float64
	}
	var turns []turn
	for i, op := range ops {
		if op.Ratio > int64(maxSequence-len(turns)) {
			return nil, fmt.Errorf("the ratios add up to more than %d: scale them down", maxSequence)
		}
		for nth := range op.Ratio {
			turns = append(turns, turn{i, place(nth, op.Ratio)})
		}
	}
	if len(turns) == 0 {
		return nil, errors.New("every op has ratio 0, so there is nothing to run")
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.place, b.place) })
	sequence := make([]int, len(turns))
	for i, t := range turns {
		sequence[i] = t.op
	}
	return sequence, nil
}
