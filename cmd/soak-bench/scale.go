package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// compareScale reads a hundred and a thousand clients once a second, and counts
// all that the harness spends on it: soakctl with its bus, the stages and the keeper.
func compareScale(ctx context.Context, b *bench) ([]row, error) {
	const times = 10
	few, readings := size(b, 100, 5), size(b, 20, 3)
	var spent [2]stretch
	for i, clients := range []int{few, times * few} {
		soak, err := b.standSoak(ctx, clients)
		if err != nil {
			return nil, err
		}
		spent[i], err = soak.observe(readings)
		if err := soak.stop(err); err != nil {
			return nil, err
		}
	}
	small, large := spent[0], spent[1]
	work, smaller := fmt.Sprintf("%d clients", times*few), fmt.Sprintf("%d clients", few)
	return []row{
		{work: work, unit: "whole readings", ours: float64(large.whole), peer: "seconds", theirs: math.Round(large.seconds), atLeast: 1},
		{work: work + " (" + large.shares() + ")", unit: "% of a core", ours: large.percent(), peer: "one core", theirs: 100, atMost: 0.1},
		{work: work, unit: "% of a core", ours: large.percent(), peer: smaller, theirs: small.percent(), atMost: times},
		{work: work, unit: "MB", ours: float64(large.rssKB >> 10), peer: smaller, theirs: float64(small.rssKB >> 10), atMost: times},
	}, nil
}

// percent is the share of one core that all the programs took.
func (s stretch) percent() (sum float64) {
	for _, cpu := range s.cpu {
		sum += 100 * cpu.Seconds() / s.seconds
	}
	return sum
}

func (s stretch) shares() string {
	var shares []string
	for _, program := range slices.Sorted(maps.Keys(s.cpu)) {
		shares = append(shares, fmt.Sprintf("%s %.1f", strings.TrimPrefix(program, "soak-"), 100*s.cpu[program].Seconds()/s.seconds))
	}
	return strings.Join(shares, ", ")
}
