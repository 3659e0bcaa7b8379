package trend

import "math"

const (
	// minSmoothPoints is the fewest from which an envelope is judged.
	minSmoothPoints = 8
	// wanderMargin is how many times the envelope's worst relapse its growth must be.
	wanderMargin = 1.5
	// shrinkage allows for the eighth of the run that the envelope's window takes.
	shrinkage = 0.85
)

// keepsClimbing tests the envelope of a noisy or continuous figure for a leak.
// The growth must be material in the second half, more than the envelope
// wanders by itself, more than two steps, and still under way near the end.
func keepsClimbing(line curve, material float64) bool {
	last := line.gain(0.75, 1)
	if line.gain(0.5, 1) <= shrinkage*material || line.gain(0, 1) < wanderMargin*line.relapse() ||
		last < material/5 || fading(line, false) {
		return false
	}
	if slowedTo(line) < material/3 {
		return false
	}
	// A collector's teeth turn a leak's envelope into a few stairs, but unlike
	// steps they come in every quarter.
	if line.leanestQuarter() >= max(material/5, line.gain(0.25, 1)/10) {
		return true
	}
	steps, _ := line.jumps(0.4, 2)
	return line.gain(0.4, 1)-steps >= max(material/2, steps/10)
}

// slowedTo gives the gain for each quarter that is left once a pace that has
// dropped sharply stops dropping. Something was filling, and the rest must be
// material by itself. It is infinite where the pace has held.
func slowedTo(line curve) float64 {
	second, third, fourth := line.gain(0.25, 0.5), line.gain(0.5, 0.75), line.gain(0.75, 1)
	if fourth >= max(second, third)/2 {
		return math.Inf(1)
	}
	// A warm-up's gains fall by a constant ratio, so their tail is a geometric series.
	drop, earlier := third-fourth, second-third
	if drop <= 0 || earlier <= drop {
		return fourth
	}
	return fourth - min(fourth/2, drop*drop/(earlier-drop))
}

// leanestQuarter is the least gain of any quarter. It goes from point to point,
// so that one step on a boundary does not count for both sides.
func (c curve) leanestQuarter() float64 {
	least := math.Inf(1)
	for from := 0.0; from < 1; from += 0.25 {
		least = min(least, c[c.index(from+0.25)].Y-c[c.index(from)].Y)
	}
	return least
}
