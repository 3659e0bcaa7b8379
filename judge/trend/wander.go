package trend

import (
	"math"
	"slices"
)

// heightMargin is how many times its mean height above the floor a figure must
// grow. A random walk with a drift of m and a variance of v for each step lies
// on average v/2m above its floor. So its growth over twice that height is the
// square of the growth's z-score, however many steps it took.
const heightMargin = 20

// shortRun is so few points that none can be spared.
const shortRun = 64

// beyondWander is the least growth that a figure's own wandering does not explain.
func beyondWander(points []Point, scale Scale) float64 {
	if !scale.Whole {
		least := heightMargin * meanHeight(envelope(points))
		// A short run's window may not span a collector's tooth. Readings that
		// fall in step with the teeth then seem to climb, but by less than a tooth.
		if len(points) <= shortRun/2 {
			least = max(least, 2*clearance(points, 0, 0.75))
		}
		return least
	}
	// What is held in passing is gone again within a few readings.
	lows := lowest(points, max(1, len(points)/16))
	// What a client gives back as its start-up ends is no wandering, and nor is
	// a single fall in a long run.
	long, once := len(points) > shortRun, lows.falls() < 2
	if long && once {
		return minLost
	}
	if long || once {
		lows = lows[len(lows)/4:]
	}
	return minLost + heightMargin*meanHeight(lows)
}

// meanHeight is how far the points lie, on average, above the lowest that follows.
func meanHeight(points curve) float64 {
	var sum float64
	floor := math.Inf(1)
	for _, p := range slices.Backward(points) {
		floor = min(floor, p.Y)
		sum += p.Y - floor
	}
	return sum / float64(len(points))
}
