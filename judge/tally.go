package judge

import (
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// tally sums up one resource over the lifetimes that were long enough to judge.
type tally struct {
	// all and grown are the sums over those, and over the ones that broke the limit.
	all, grown sums
	// rate is the sum of the growth per second of those that broke it, and
	// slowest and fastest are its extremes.
	rate, slowest, fastest float64
}

type sums struct {
	count         int
	before, after float64
}

func (s *sums) add(before, after float64) {
	s.count++
	s.before += before
	s.after += after
}

func (s sums) means() (before, after float64) {
	return s.before / float64(s.count), s.after / float64(s.count)
}

func (t tally) typical(before, after **int64) {
	if t.all.count > 0 {
		first, last := t.all.means()
		*before, *after = new(int64(first+0.5)), new(int64(last+0.5))
	}
}

// lifetimeReadings is the fewest that tell growth from a process's start-up.
const lifetimeReadings = 3

// tallies adds the present lifetime to the ended ones.
func (l *line) tallies(run *run) map[event.Kind]tally {
	all := map[event.Kind]tally{}
	for _, r := range l.current.resourcesAs(event.Child) {
		if r.class == jvmSurvived {
			continue
		}
		t := l.ended[r.kind]
		if points := r.track.course.Points(); len(points) >= lifetimeReadings {
			t.add(r, points, run, l.managed)
		}
		all[r.kind] = t
	}
	return all
}

// add judges one lifetime. Every process grows as it starts, so growth counts
// only if the second half breaks the limit alone or keeps up the first half's pace.
func (t *tally) add(r resource, points []trend.Point, run *run, managed bool) {
	level := func(around int) float64 {
		reach := len(points) / 10
		around = min(max(around, reach), len(points)-1-reach)
		var values []float64
		for _, p := range points[around-reach : around+reach+1] {
			values = append(values, p.Y)
		}
		return trend.Median(values)
	}
	middle, end := len(points)/2, len(points)-1
	first, mid, last := level(0), level(middle), level(end)
	fromFirst, _, _ := r.allowance(run, first)
	fromMid, _, _ := r.allowance(run, mid)
	grew := last > fromMid || last > fromFirst && last-mid >= (mid-first)/3
	switch {
	// Runtimes add a thread now and then, so threads must grow in both halves.
	case r.kind == event.Threads && (mid <= first || managed && last-first <= spareThreads(first)):
		grew = false
	case r.kind == event.Descriptors && managed && last-first == pollerDescriptors && r.track.swings.Rises == 1:
		grew = false
	case !r.isMemory() && flickers(points, first, last):
		grew = false
	}
	t.all.add(first, last)
	if !grew {
		return
	}
	rate := (points[end].Y - points[middle].Y) / (points[end].X - points[middle].X)
	if t.grown.count == 0 {
		t.slowest, t.fastest = rate, rate
	}
	t.grown.add(first, last)
	t.rate, t.slowest, t.fastest = t.rate+rate, min(t.slowest, rate), max(t.fastest, rate)
}
