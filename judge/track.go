package judge

import (
	"math"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// track is the record of one figure through a run. The zero value is empty.
type track struct {
	// opening holds the baseline readings and closing the final ones. Under
	// the drift gate they are the first and the last after the warm-up.
	opening, closing []float64
	// latest holds the last few settled values of any phase.
	latest []float64
	// course runs from the baseline to the last fault.
	course trend.Series
	// count is the number of values that went into the course.
	count int
	// last is the newest of them, and end the newest value of all.
	last, end trend.Point
	peak      float64
	// fractional says that some value was no whole number.
	fractional bool
	swings     trend.Swings
	blame      blame
	// released is the most that a cool-down has given back.
	released float64
}

// latestKept is enough for one odd reading not to decide a provisional figure.
const latestKept = 3

func (t *track) addCount(value *int64, s *slot) {
	if value != nil {
		t.add(float64(*value), s)
	}
}

func (t *track) add(value float64, s *slot) {
	p := s.point
	p.Y = value
	t.end = p
	t.latest = slide(t.latest, value, latestKept)
	t.fractional = t.fractional || value != math.Trunc(value)
	switch s.place {
	case inBaseline:
		t.opening = slide(t.opening, value, s.keep)
		t.last = p
	case inFinal:
		t.closing = slide(t.closing, value, s.keep)
	case inSteady:
		if len(t.opening) < s.keep {
			t.opening = append(t.opening, value)
		}
		t.closing = slide(t.closing, value, s.keep)
		t.extend(p)
	case inCourse:
		if t.count == 0 && len(t.opening) > 0 {
			t.last.Y = trend.Median(t.opening)
			t.extend(t.last)
		}
		if s.recovery != nil {
			t.blame.add(value, s.recovery)
		}
		t.extend(p)
	}
}

func (t *track) extend(p trend.Point) {
	if t.count == 0 || p.Y > t.peak {
		t.peak = p.Y
	}
	t.course.Add(p)
	t.swings.Add(p.Y)
	t.last = p
	t.count++
}

// resume prepares for more cycles after a cool-down and its final readings.
func (t *track) resume() {
	if len(t.closing) > 0 {
		t.released = max(t.released, t.last.Y-trend.Median(t.closing))
	}
	t.closing = t.closing[:0]
	t.swings.Break()
	t.blame.pause()
}

// slide appends a value and keeps the last n, at a constant cost per value.
func slide(values []float64, value float64, n int) []float64 {
	if len(values) == n {
		values = values[:copy(values, values[1:])]
	}
	return append(values, value)
}

// view says what stands for a track's end.
type view uint8

const (
	// asRecorded takes the final readings, or the latest ones until they exist.
	asRecorded view = iota
	// asLatest takes the highest of the latest readings, so that one low reading
	// does not cut short a cool-down that the client needs.
	asLatest
	// asHeld takes the newest reading, less what earlier cool-downs suggest that
	// the client will give back.
	asHeld
)

// releaseMargin is how many times over growth must pass what a cool-down
// released before another cool-down is spent on it.
const releaseMargin = 4

// ends is the two stretches of a track that are compared, and their medians.
type ends struct {
	opening, closing []float64
	before, after    float64
}

// ends reports false where either stretch has no readings.
func (t *track) ends(r *run, v view) (ends, bool) {
	if len(t.opening) == 0 {
		return ends{}, false
	}
	opening, closing := t.opening, t.closing
	switch {
	case r.drifting() || r.plan.Imported == event.CMCP:
		n := min(stretch(t.count, r.plan.Schedule.Readings), len(opening), len(closing))
		opening, closing = opening[:n], closing[len(closing)-n:]
	case v == asLatest:
		closing = []float64{slices.Max(t.latest)}
	case v == asHeld:
		closing = []float64{t.end.Y - releaseMargin*t.released}
	case len(closing) == 0:
		closing = t.latest
	}
	if len(opening) == 0 {
		return ends{}, false
	}
	return ends{opening, closing, trend.Median(opening), trend.Median(closing)}, true
}

// stretch sizes the opening and the closing stretch of n steady readings: a
// fifth of them, at least three where they do not overlap, and an odd number.
func stretch(n, asked int) int {
	if asked > 0 {
		return asked
	}
	return max(1, min(max(3, n/5|1), n/2, longestStretch))
}

// usage is the record of a process, or of a tree of them.
type usage struct {
	memory, descriptors, threads track
}

func (u *usage) add(held event.Usage, s *slot) {
	u.memory.addCount(held.RSSKB, s)
	u.descriptors.addCount(held.Descriptors, s)
	u.threads.addCount(held.Threads, s)
}

func (u *usage) resources() []resource {
	return []resource{u.descriptorsHeld(), {kind: event.Threads, noun: "threads", track: &u.threads}, u.memoryHeld()}
}

func (u *usage) descriptorsHeld() resource {
	return resource{kind: event.Descriptors, noun: "descriptors", track: &u.descriptors}
}

func (u *usage) memoryHeld() resource {
	return resource{kind: event.Memory, noun: "resident memory", track: &u.memory}
}

// figures gives the medians of the two stretches, as far as they were read.
func (u *usage) figures(r *run) (before, after event.Usage) {
	medians := func(t *track) (before, after *int64) {
		e, ok := t.ends(r, asRecorded)
		if !ok {
			if len(t.closing) > 0 {
				after = new(int64(trend.Median(t.closing)))
			}
			return nil, after
		}
		if len(t.closing) > 0 {
			after = new(int64(e.after))
		}
		return new(int64(e.before)), after
	}
	before.RSSKB, after.RSSKB = medians(&u.memory)
	before.Descriptors, after.Descriptors = medians(&u.descriptors)
	before.Threads, after.Threads = medians(&u.threads)
	return before, after
}
