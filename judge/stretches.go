package judge

import (
	"slices"

	"github.com/soakctl/soakctl/judge/trend"
)

// apart reports whether one stretch lies above another times a factor, bar a
// stray fifth of each. Where a figure is noisy, medians alone can differ by luck.
func apart(upper, lower []float64, factor float64) bool {
	return trend.Quantile(upper, 0.2) > factor*trend.Quantile(lower, 0.8)
}

// apartBarOne allows for one stray reading in all. Of a short stretch, a fifth is none.
func apartBarOne(upper, lower []float64, factor float64) bool {
	if len(upper) < 3 || len(lower) < 3 {
		return false
	}
	high, low, top := slices.Sorted(slices.Values(upper)), slices.Sorted(slices.Values(lower)), len(lower)-1
	return high[1] > factor*low[top] || high[0] > factor*low[top-1]
}

// surgeReadings are too many to be a noisy window.
const surgeReadings = 5

// surge narrows a long closing stretch to its last readings, if all of them are
// above anything earlier times a factor. Its median would not show them yet.
func (t *track) surge(e ends, factor float64) (ends, bool) {
	if len(e.closing) <= 2*surgeReadings {
		return e, false
	}
	earlier, points := e.after, t.course.Points()
	for _, p := range points[:len(points)*3/4] {
		earlier = max(earlier, p.Y)
	}
	e.closing = e.closing[len(e.closing)-surgeReadings:]
	e.after = trend.Median(e.closing)
	return e, slices.Min(e.closing) > factor*earlier
}

// withoutDip leaves out a lone closing reading that is back near the opening,
// which would flatten the floor of the whole course.
func (t *track) withoutDip(e ends) trend.Course {
	points, closing := t.course.Points(), slices.Sorted(slices.Values(e.closing))
	halfway := (e.before + e.after) / 2
	if len(closing) < 3 || closing[0] >= halfway || closing[1] <= halfway {
		return trend.Course{Points: points, Final: closing[0]}
	}
	for i := len(points) - 1; i > len(points)/2; i-- {
		if points[i].Y == closing[0] && points[i-1].Y > halfway {
			points = slices.Delete(slices.Clone(points), i, i+1)
			break
		}
	}
	return trend.Course{Points: points, Final: closing[1]}
}
