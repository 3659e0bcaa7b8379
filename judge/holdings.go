package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// holdings keeps the inventories that say what was leaked.
type holdings struct {
	baseline, latest []event.Holding
	// fullest is the inventory with the most descriptors, for growth that was
	// gone again by the end.
	fullest     []event.Holding
	descriptors int64
	based       bool
}

func (h *holdings) add(p *event.Inventory) {
	if !h.based || p.Phase == event.PhaseBaseline {
		*h = holdings{baseline: p.Holdings, based: true}
		return
	}
	if len(p.Holdings) > 0 {
		h.latest = p.Holdings
	}
	var descriptors int64
	for _, group := range p.Holdings {
		if group.Kind == event.Descriptors {
			descriptors += group.Count
		}
	}
	if descriptors > h.descriptors {
		h.fullest, h.descriptors = p.Holdings, descriptors
	}
}

const (
	groupsNamed = 3
	// A group is named if it gained at least 1/minorShare of what the largest did.
	minorShare = 5
)

// gained names the groups of a kind that have grown most since the baseline.
func (h *holdings) gained(kind event.Kind, now []event.Holding) string {
	var grown []event.Holding
	for _, group := range now {
		for _, old := range h.baseline {
			if old.Kind == group.Kind && old.Label == group.Label {
				group.Count -= old.Count
			}
		}
		if group.Kind == kind && group.Count > 0 {
			grown = append(grown, group)
		}
	}
	slices.SortStableFunc(grown, func(a, b event.Holding) int { return cmp.Compare(b.Count, a.Count) })
	var phrases []string
	for _, group := range grown[:min(len(grown), groupsNamed)] {
		if group.Count*minorShare >= grown[0].Count {
			phrases = append(phrases, fmt.Sprintf("%d %s", group.Count, group.Label))
		}
	}
	return list(phrases)
}
