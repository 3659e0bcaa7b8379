package trend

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
	// A collector's teeth turn a leak's envelope into a few stairs, but unlike
	// steps they come in every quarter.
	if min(line.gain(0, 0.25), line.gain(0.25, 0.5), line.gain(0.5, 0.75), last) >= max(material/5, line.gain(0.25, 1)/10) {
		return true
	}
	steps, _ := line.jumps(0.4, 2)
	return line.gain(0.4, 1)-steps >= max(material/2, steps/10)
}
