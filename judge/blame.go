package judge

import (
	"cmp"
	"math"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// blame adds up, for each kind of fault, the change in a figure from the
// settled reading before it to the one after.
type blame struct {
	faults []share
	// value is the settled reading of the cycle, which is 0 for none.
	value float64
	cycle int
}

type share struct {
	fault event.FaultKind
	// net and gross are the sums of all changes and of the rises.
	net, gross    float64
	rises, cycles int
}

func (b *blame) add(value float64, r *event.Recovery) {
	change, follows := value-b.value, b.cycle > 0 && r.Cycle == b.cycle+1
	b.value, b.cycle = value, r.Cycle
	if !follows {
		return
	}
	i := slices.IndexFunc(b.faults, func(s share) bool { return s.fault == r.Fault })
	if i < 0 {
		if len(b.faults) == len(event.FaultKinds) {
			return
		}
		i, b.faults = len(b.faults), append(b.faults, share{fault: r.Fault})
	}
	s := &b.faults[i]
	s.net += change
	s.cycles++
	if change > 0 {
		s.gross += change
		s.rises++
	}
}

const (
	// guiltyShare of the growth must follow the faults that are named.
	guiltyShare = 0.85
	// coincidence is the accepted chance that the rises fell on them by luck.
	coincidence = 0.02
)

// culprits lists the few faults that account for the growth, worst first, or
// none where all take part. The measure picks net or gross growth.
func (b *blame) culprits(measure func(share) float64) []event.FaultKind {
	shares := slices.Clone(b.faults)
	slices.SortStableFunc(shares, func(x, y share) int { return cmp.Compare(measure(y), measure(x)) })
	var total, sum float64
	var allCycles, cycles, rises int
	for _, s := range shares {
		total += max(0, measure(s))
		allCycles += s.cycles
	}
	var named []event.FaultKind
	for _, s := range shares[:min(len(shares), (len(shares)+1)/2)] {
		named = append(named, s.fault)
		sum, cycles, rises = sum+measure(s), cycles+s.cycles, rises+s.rises
		if total > 0 && sum >= guiltyShare*total {
			if luck := math.Pow(float64(cycles)/float64(allCycles), float64(rises-len(named))); luck > coincidence {
				return nil
			}
			return named
		}
	}
	return nil
}

func netGrowth(s share) float64 { return s.net }

func grossGrowth(s share) float64 { return s.gross }

// What growth follows, as a finding says it.
const (
	followsTime       = "time"
	followsRecoveries = "recoveries"
)

// follows looks at the calm after the last fault. Growth that follows time goes
// on there at its old pace, and growth that follows recoveries stops. It gives
// "" where the calm was too short for that pace to show.
func (g growth) follows() string {
	t := g.track
	points := t.course.Points()
	if len(points) < 2 || !g.client.faulted() {
		return ""
	}
	middle := points[len(points)/2]
	if t.last.Seconds <= middle.Seconds {
		return ""
	}
	pace := g.fit.Rate * (t.last.X - middle.X) / (t.last.Seconds - middle.Seconds)
	expected := pace * (t.end.Seconds - t.last.Seconds)
	seen := t.end.Y - t.last.Y
	switch {
	case expected < max(0.75*g.material, 3*g.fit.Noise):
		return ""
	case seen >= 0.6*expected:
		return followsTime
	case seen <= 0.2*expected:
		return followsRecoveries
	default:
		return ""
	}
}
