package trend

import (
	"cmp"
	"math"
	"slices"
)

// curve is a line through at least two points with increasing X. Places on it
// are given as shares of its length, from 0 to 1.
type curve []Point

func (c curve) span() float64 { return c[len(c)-1].X - c[0].X }

func (c curve) place(p Point) float64 { return (p.X - c[0].X) / c.span() }

// index finds the first point at or after a place.
func (c curve) index(place float64) int {
	i, _ := slices.BinarySearchFunc(c, c[0].X+place*c.span(), func(p Point, x float64) int { return cmp.Compare(p.X, x) })
	return min(i, len(c)-1)
}

func (c curve) at(place float64) float64 {
	i := max(1, c.index(place))
	a, b := c[i-1], c[i]
	return a.Y + (b.Y-a.Y)*min(1, (c[0].X+place*c.span()-a.X)/(b.X-a.X))
}

func (c curve) gain(from, to float64) float64 { return c.at(to) - c.at(from) }

func (c curve) capped(ceiling float64) curve {
	for i := range c {
		c[i].Y = min(c[i].Y, ceiling)
	}
	return c
}

// onset is the first point past which the curve stays clear of where it began.
func (c curve) onset() Point {
	bar := c[0].Y + c.gain(0, 1)/50
	i := len(c) - 1
	for i > 0 && c[i-1].Y > bar {
		i--
	}
	return c[i]
}

// relapse is the furthest that the curve falls below an earlier high.
func (c curve) relapse() float64 {
	high, worst := math.Inf(-1), 0.0
	for _, p := range c {
		high = max(high, p.Y)
		worst = max(worst, high-p.Y)
	}
	return worst
}

func (c curve) falls() (n int) {
	for i := 1; i < len(c); i++ {
		if c[i].Y < c[i-1].Y {
			n++
		}
	}
	return n
}

// maxSteps is how many separate jumps are steps and not yet a staircase.
const maxSteps = 3

// jumps adds up the n largest rises between neighbours after a place, and
// gives the point that the largest leads to.
func (c curve) jumps(from float64, n int) (sum float64, largest Point) {
	var rises []float64
	var best float64
	for i := max(1, c.index(from)); i < len(c); i++ {
		rise := c[i].Y - c[i-1].Y
		if rise > 0 {
			rises = append(rises, rise)
		}
		if rise > best {
			best, largest = rise, c[i]
		}
	}
	slices.Sort(rises)
	for _, rise := range rises[max(0, len(rises)-n):] {
		sum += rise
	}
	return sum, largest
}

// neverReturned is the floor of a course: at each point, the least that was
// held then or at any later time, the end included.
func neverReturned(course Course) curve {
	floor := curve(slices.Clone(course.Points))
	for i := len(floor) - 2; i >= 0; i-- {
		floor[i].Y = min(floor[i].Y, floor[i+1].Y)
	}
	return floor.capped(ceiling(course, floor))
}

// ceiling is the level above which growth did not survive the cool-down.
//
// Some clients hold a few things more from the first fault until the calm, such
// as a timer's threads. Giving those back says nothing of a leak beneath them,
// so the ceiling is raised by as much as came at once and went at the end.
func ceiling(course Course, floor curve) float64 {
	if !course.Cooled {
		return math.Inf(1)
	}
	atOnce, given := floor.gain(0, 0.05), floor.at(0.95)-course.Final
	if kept := course.Final - floor[0].Y; given <= 0 || kept <= 1.25*atOnce {
		return course.Final
	}
	return course.Final + min(atOnce, given)
}

// clearance gives a quantile of how far the points from a place on lie above
// the lowest that follows them.
func clearance(points curve, from, quantile float64) float64 {
	var heights []float64
	floor := math.Inf(1)
	for _, p := range slices.Backward(points[points.index(from):]) {
		floor = min(floor, p.Y)
		heights = append(heights, p.Y-floor)
	}
	return Quantile(heights, quantile)
}

// lowEarly is the lower quartile of the first half.
func lowEarly(points curve) float64 {
	var values []float64
	for _, p := range points[:points.index(0.5)+1] {
		values = append(values, p.Y)
	}
	return Quantile(values, 0.25)
}

// envelope is the lowest value in a window of an eighth of the points, sliding
// along them. It takes out the teeth that a collector leaves, and a line keeps
// its slope.
func envelope(points []Point) curve { return lowest(points, max(1, len(points)/8)) }

// lowest gives the lowest value in a window of so many points, sliding along them.
func lowest(points []Point, window int) curve {
	line := make(curve, len(points)-window+1)
	// rising indexes the window's candidates for the lowest, lowest first.
	var rising []int
	for i, p := range points {
		for len(rising) > 0 && points[rising[len(rising)-1]].Y >= p.Y {
			rising = rising[:len(rising)-1]
		}
		rising = append(rising, i)
		if start := i - window + 1; start >= 0 {
			if rising[0] < start {
				rising = rising[1:]
			}
			line[start] = points[start]
			line[start].Y = points[rising[0]].Y
		}
	}
	return line
}
