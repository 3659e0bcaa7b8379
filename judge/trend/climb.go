package trend

const (
	// minSmoothPoints is the fewest from which an envelope is judged.
	minSmoothPoints = 8
	// wanderMargin is how many times the envelope's worst relapse its growth must be.
	wanderMargin = 1.5
)

// keepsClimbing tests the envelope of a noisy or continuous figure for a leak.
// The growth must be material in the second half, more than a few steps, more
// than the envelope wanders by itself, and still under way near the end.
func keepsClimbing(line curve, material float64) bool {
	late := line.gain(0.5, 1)
	steps, _ := line.jumps(0.4, 2)
	return late >= 0.85*material &&
		line.gain(0.4, 1)-steps >= material/2 &&
		line.gain(0, 1) >= wanderMargin*line.relapse() &&
		line.gain(0.75, 1) >= material/5 &&
		!fading(line, false)
}
