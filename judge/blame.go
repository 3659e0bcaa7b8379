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
	// gross has the rises of the readings, and lasting the changes of their
	// floor, which leaves out what one fault takes and the next gives back.
	gross, lasting ledger
	// waiting holds the readings whose floor later ones may still lower.
	waiting []settledReading
}

// lookAhead is how many later readings a rise must outlast.
const lookAhead = 2

type settledReading struct {
	value float64
	cycle int
	fault event.FaultKind
}

// ledger is the changes in one figure, by fault.
type ledger struct {
	faults []share
	// last is the previous reading. Its cycle is 0 for none.
	last settledReading
}

type share struct {
	fault         event.FaultKind
	sum, squares  float64
	rises, cycles int
}

func (b *blame) add(value float64, r *event.Recovery) {
	reading := settledReading{value, r.Cycle, r.Fault}
	b.gross.add(reading, 0)
	for i := range b.waiting {
		b.waiting[i].value = min(b.waiting[i].value, value)
	}
	if len(b.waiting) == lookAhead {
		b.lasting.add(b.waiting[0], math.Inf(-1))
		b.waiting = slices.Delete(b.waiting, 0, 1)
	}
	b.waiting = append(b.waiting, reading)
}

// pause says that the next reading does not follow on from the last.
func (b *blame) pause() {
	b.lasting, b.waiting = b.net(), nil
	b.gross.last, b.lasting.last = settledReading{}, settledReading{}
}

// net is the lasting changes so far, the latest included.
func (b *blame) net() ledger {
	l := ledger{slices.Clone(b.lasting.faults), b.lasting.last}
	for _, reading := range b.waiting {
		l.add(reading, math.Inf(-1))
	}
	return l
}

// add enters the change since the last cycle, or the least if that is more.
func (l *ledger) add(r settledReading, least float64) {
	change, follows := max(least, r.value-l.last.value), l.last.cycle > 0 && r.cycle == l.last.cycle+1
	if l.last = r; !follows {
		return
	}
	i := slices.IndexFunc(l.faults, func(s share) bool { return s.fault == r.fault })
	if i < 0 {
		if len(l.faults) == len(event.FaultKinds) {
			return
		}
		i, l.faults = len(l.faults), append(l.faults, share{fault: r.fault})
	}
	s := &l.faults[i]
	s.sum += change
	s.squares += change * change
	s.cycles++
	if change > 0 {
		s.rises++
	}
}

const (
	// guiltyShare of the change must follow the faults that are named.
	guiltyShare = 0.85
	// coincidence is the accepted chance that the rises fell on them by luck.
	coincidence = 0.02
	// clearOfNoise is the standard errors by which their mean must stand above the rest.
	clearOfNoise = 3.5
)

// culprits lists the few faults that account for the growth, worst first, or
// none where all take part.
func (l ledger) culprits() []event.FaultKind {
	shares := slices.Clone(l.faults)
	slices.SortStableFunc(shares, func(x, y share) int { return cmp.Compare(y.sum, x.sum) })
	var all, guilty share
	for _, s := range shares {
		all.include(s)
	}
	var named []event.FaultKind
	for _, s := range shares[:(len(shares)+1)/2] {
		named = append(named, s.fault)
		if guilty.include(s); s.sum <= 0 || guilty.cycles == all.cycles {
			return nil
		}
		if guilty.sum < guiltyShare*all.sum {
			continue
		}
		luck := math.Pow(float64(guilty.cycles)/float64(all.cycles), float64(guilty.rises-len(named)))
		in, out := float64(guilty.cycles), float64(all.cycles-guilty.cycles)
		contrast := guilty.sum/in - (all.sum-guilty.sum)/out
		if luck > coincidence || contrast < clearOfNoise*math.Sqrt(l.variance()*(1/in+1/out)) {
			return nil
		}
		return named
	}
	return nil
}

// variance is that of the changes about their own fault's mean.
func (l ledger) variance() float64 {
	var squares float64
	var freedom int
	for _, s := range l.faults {
		squares += s.squares - s.sum*s.sum/float64(s.cycles)
		freedom += s.cycles - 1
	}
	return max(0, squares) / float64(max(1, freedom))
}

// include adds another share, counting a fall as a change like a rise.
func (s *share) include(other share) {
	s.sum += math.Abs(other.sum)
	s.rises += other.rises
	s.cycles += other.cycles
}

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
