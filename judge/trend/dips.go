package trend

import (
	"math"
	"slices"
)

// withoutDips lifts the brief dips of a count that otherwise rests at its
// highest. A reading that catches a client between two connections says nothing
// of its floor. Any other course is given back as it is.
func withoutDips(c Course) Course {
	n := len(c.Points)
	longest := max(2, n/32)
	lifted := slices.Clone(c.Points)
	// held is the highest level that two readings in a row have reached.
	held := math.Inf(-1)
	var resting, dips, spikes int
	var deepest float64
	for i := 1; i < n; i++ {
		y := c.Points[i].Y
		held = max(held, min(y, c.Points[i-1].Y))
		switch {
		case y == held:
			resting++
		case y > held && i+1 < n && c.Points[i+1].Y < y:
			spikes++
		case y < held && slices.ContainsFunc(c.Points[i:min(n, i+longest+1)], func(next Point) bool { return next.Y >= held }):
			lifted[i].Y, dips, deepest = held, dips+1, max(deepest, held-y)
		}
	}
	if 3*resting < n || 2*spikes > dips {
		return c
	}
	c.Points = lifted
	if dips < 2 {
		return c
	}
	// The last readings have none after them to show that they were dips too.
	for i := n - longest; i < n; i++ {
		if lifted[i].Y >= held-deepest {
			lifted[i].Y = max(lifted[i].Y, min(held, lifted[i-1].Y))
		}
	}
	if c.Final >= held-deepest {
		c.Final = max(c.Final, held)
	}
	return c
}
