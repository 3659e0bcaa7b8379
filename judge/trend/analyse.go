package trend

import (
	"math"

	"github.com/soakctl/soakctl/bus/event"
)

// Course is what Analyse is given.
type Course struct {
	// Points start at the baseline.
	Points []Point
	// Final is the lowest of the readings at the end.
	Final float64
	// Cooled says that Final was read after a cool-down, so that whatever lay
	// above it was given back.
	Cooled bool
}

// Scale says what growth matters.
type Scale struct {
	// Material is the least growth over the second half of a run that counts.
	Material float64
	// Whole marks a count of things, each of which is evidence by itself.
	Whole bool
}

// Counted is the scale of descriptors, threads and the like. A healthy client
// may open up to three of them late.
var Counted = Scale{Material: 4, Whole: true}

// Fit describes a course. Rates are per unit of X.
type Fit struct {
	Shape event.Shape
	// Doubtful marks growth that falls just short of sustained.
	Doubtful bool
	// Low and High bound Rate with 95% confidence.
	Rate, Low, High float64
	// Late is the growth of the floor over the second half.
	Late float64
	// Since is where the growth began, or the place of the largest step.
	Since Point
	// Noise is how far the values typically lie above their floor.
	Noise float64
	// Detectable is the smallest steady rate that would have been called
	// sustained or doubtful, or 0 where there were too few points to call any.
	Detectable float64
	// Span is the length of the course. It is 0 where nothing could be fitted.
	Span float64
}

// minPoints is the fewest that can show growth to be repeated and lasting.
const minPoints = 6

// noiseMargin is how many times its usual height above the floor a count must grow.
const noiseMargin = 1.5

// Analyse finds the shape and the rate of a course, in time linear in its points.
func Analyse(c Course, scale Scale) Fit {
	n := len(c.Points)
	if n < 2 || c.Points[n-1].X <= c.Points[0].X {
		return Fit{Shape: event.ShapeFlat}
	}
	if scale.Whole {
		c = withoutDips(c)
	}
	floor := neverReturned(c)
	fit := Fit{Span: floor.span(), Noise: clearance(c.Points, 0.5, 0.5)}

	// A count that rests on its floor in a quarter of its readings shows each
	// loss exactly. Any other figure is seen through its envelope.
	line, least := floor, 2*scale.Material
	var sustained bool
	if scale.Whole && clearance(c.Points, 0.5, 0.25) == 0 {
		sustained, fit.Doubtful = keepsLosing(floor, scale.Material)
	} else {
		line = envelope(c.Points).capped(ceiling(c, floor))
		sustained = keepsClimbing(line, scale.Material)
		least = max(least, wanderMargin*line.relapse())
	}
	if scale.Whole {
		// Noise alone lifts the floor near the end, where few later readings can
		// pull it down. A leak takes it well above the first half's readings.
		noise := noiseMargin * clearance(c.Points, 0, 0.75)
		least = max(least, noise)
		if floor.at(1)-lowEarly(c.Points) < noise {
			sustained, fit.Doubtful = false, false
		}
	}
	if sustained && line.gain(0, 1) < beyondWander(c.Points, scale) {
		sustained, fit.Doubtful = false, true
	}
	fit.Late = line.gain(0.5, 1)
	fit.Rate, fit.Low, fit.High = line.slope(scale.Whole)
	fit.Shape, fit.Since = line.shape(c, scale)
	if n < minPoints || !scale.Whole && n < minSmoothPoints {
		fit.Doubtful = false
		return fit
	}
	if sustained {
		fit.Shape, fit.Since = event.ShapeSustained, line.onset()
	}
	fit.Detectable = least / line.span()
	return fit
}

// shape names growth that is not sustained, and says where it began.
func (c curve) shape(course Course, scale Scale) (event.Shape, Point) {
	total, least := c.gain(0, 1), scale.Material
	if scale.Whole {
		least = 1
	}
	start, last := course.Points[0], course.Points[len(course.Points)-1]
	held := envelope(course.Points)
	if given := held.at(1) - course.Final; course.Cooled && given >= scale.Material && given >= (last.Y-start.Y)/2 {
		return event.ShapeReleased, held.onset()
	}
	if min(total, c.at(1)-start.Y) < max(least, c.relapse()) {
		return event.ShapeFlat, start
	}
	jumps, at := c.jumps(0, maxSteps)
	switch {
	case c.gain(0, 0.25) >= 0.75*total:
		return event.ShapeWarmup, start
	case jumps >= 0.75*total:
		return event.ShapeStep, at
	default:
		return event.ShapePlateau, c.onset()
	}
}

// slope gives the rate and its bounds. It uses the whole curve if both halves
// agree, and otherwise the second, which is free of the warm-up.
func (c curve) slope(whole bool) (rate, low, high float64) {
	rate, reach := c.batchRate(0.5, whole)
	if early := c.gain(0, 0.5) / (c.span() / 2); math.Abs(early-rate) <= 2*reach {
		rate, reach = c.batchRate(0, whole)
	}
	return rate, rate - reach, rate + reach
}

// student holds the 97.5% points of the t distribution, by degrees of freedom.
var student = [...]float64{1: 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36}

// batchRate is the method of batch means. Successive readings of a leak are
// far from independent, but its gains over separate stretches nearly are.
func (c curve) batchRate(from float64, whole bool) (rate, reach float64) {
	batches := min(len(student), max(2, int(float64(len(c)-1)*(1-from))))
	length, width := (1-from)*c.span(), (1-from)/float64(batches)
	total := c.gain(from, 1)
	var squares float64
	for i := range batches {
		start := from + float64(i)*width
		deviation := c.gain(start, start+width) - total/float64(batches)
		squares += deviation * deviation
	}
	reach = student[batches-1] * math.Sqrt(squares*float64(batches)/float64(batches-1))
	if whole {
		// A count cannot show a fraction of the next thing to be lost.
		reach = max(reach, 1)
	}
	return total / length, reach / length
}
