package trend_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// A shape gives the amount held above the baseline at a place in the run, from
// 0 to 1. It is called once for each recovery, in order.
type shape func(place float64) float64

// maker draws a shape for a run of n recoveries.
type maker func(r *rand.Rand, n int) shape

func between(r *rand.Rand, low, high float64) float64 { return low + (high-low)*r.Float64() }

func sum(makers ...maker) maker {
	return func(r *rand.Rand, n int) shape {
		var shapes []shape
		for _, m := range makers {
			shapes = append(shapes, m(r, n))
		}
		return func(place float64) (total float64) {
			for _, s := range shapes {
				total += s(place)
			}
			return total
		}
	}
}

// events loses size things at each of count random places from a place on.
func events(count int, size, from float64) maker {
	return func(r *rand.Rand, _ int) shape {
		places := make([]float64, count)
		for i := range places {
			places[i] = between(r, from, 1)
		}
		return func(place float64) (held float64) {
			for _, at := range places {
				if place >= at {
					held += size
				}
			}
			return held
		}
	}
}

func line(total float64) maker {
	return func(*rand.Rand, int) shape { return func(place float64) float64 { return total * place } }
}

func each(r *rand.Rand, n int) shape { return whole(line(float64(n)))(r, n) }

func whole(m maker) maker {
	return func(r *rand.Rand, n int) shape {
		s := m(r, n)
		return func(place float64) float64 { return math.Floor(s(place) + 1e-9) }
	}
}

// filling rises by up to size, and is full by two thirds of the run.
func filling(size float64) maker {
	return func(r *rand.Rand, _ int) shape {
		height, full := between(r, size/3, size), between(r, 0.05, 0.66)
		return func(place float64) float64 { return height * min(1, place/full) }
	}
}

func warming(size float64) maker {
	return func(r *rand.Rand, _ int) shape {
		height, tau := between(r, size/3, size), between(r, 0.02, 0.2)
		return func(place float64) float64 { return height * (1 - math.Exp(-place/tau)) }
	}
}

// burst grows a pool by up to 12 within a twentieth of the run.
func burst(r *rand.Rand, _ int) shape {
	height, at := between(r, 4, 12), between(r, 0.1, 0.9)
	return func(place float64) float64 { return math.Floor(height * min(1, max(0, (place-at)*20))) }
}

// retiring gives back five things from the start-up, within a fifth of the run.
func retiring(r *rand.Rand, _ int) shape {
	at := between(r, 0, 0.2)
	return func(place float64) float64 { return -5 * math.Ceil(place-at) }
}

// resized is a pool that takes a new size, of up to 12, about eight times in a run.
func resized(r *rand.Rand, n int) shape {
	size := float64(r.IntN(13))
	return func(float64) float64 {
		if r.Float64() < 8/float64(n) {
			size = float64(r.IntN(13))
		}
		return size
	}
}

// tide rises and falls by 12, between one and four times in a run.
func tide(r *rand.Rand, _ int) shape {
	count, phase := between(r, 1, 4), r.Float64()
	return func(place float64) float64 { return 6 * math.Sin(2*math.Pi*(place*count+phase)) }
}

// interlude holds six more for a tenth of the run, and gives them back.
func interlude(r *rand.Rand, _ int) shape {
	from := between(r, 0.1, 0.8)
	return func(place float64) float64 { return 6 * (math.Ceil(place-from) - math.Ceil(place-from-0.1)) }
}

// highWater is a pool that keeps the most that it ever needed at once.
func highWater(r *rand.Rand, _ int) shape {
	var most float64
	return func(float64) float64 {
		most = max(most, math.Floor(r.ExpFloat64()*1.2))
		return most
	}
}

// flicker holds up to size more, or fewer, in a share of the readings.
func flicker(share float64, size int, sign float64) maker {
	return func(r *rand.Rand, _ int) shape {
		return func(float64) float64 {
			if r.Float64() >= share {
				return 0
			}
			return sign * float64(1+r.IntN(size))
		}
	}
}

// wander is noise of a standard deviation that keeps a share of its last value.
func wander(deviation, memory float64) maker {
	return func(r *rand.Rand, _ int) shape {
		value := deviation * r.NormFloat64()
		return func(float64) float64 {
			value = memory*value + deviation*math.Sqrt(1-memory*memory)*r.NormFloat64()
			return value
		}
	}
}

// teeth is a collector's sawtooth, with between fewest and most teeth in the run.
func teeth(height, fewest, most float64) maker {
	return func(r *rand.Rand, _ int) shape {
		count, phase := between(r, fewest, most), r.Float64()
		return func(place float64) float64 { return height * math.Mod(place*count+phase, 1) }
	}
}

// percent is memory in hundredths of its baseline.
var percent = trend.Scale{Material: 2.5}

var cases = []struct {
	name  string
	scale trend.Scale
	make  maker
	// least and most bound the share of runs that are called sustained. A short
	// run may miss a leak, and may cry wolf in shortExcess more of its runs.
	least, most float64
}{
	{"three things opened late", trend.Counted, events(3, 1, 0), 0, 0},
	{"three groups of four opened late", trend.Counted, events(3, 4, 0), 0, 0},
	{"a pool that fills", trend.Counted, whole(filling(14)), 0, 0.002},
	{"a pool that warms up", trend.Counted, whole(warming(16)), 0, 0.002},
	{"a pool that grows in one burst", trend.Counted, burst, 0, 0.002},
	{"a pool at its high-water mark", trend.Counted, highWater, 0, 0.01},
	{"a pool, two late and some in flight", trend.Counted, sum(whole(warming(10)), events(2, 1, 0), flicker(0.4, 4, 1)), 0, 0.005},
	{"a count with dips", trend.Counted, flicker(0.2, 8, -1), 0, 0.005},
	{"a noisy count", trend.Counted, whole(wander(8, 0.5)), 0, 0.005},
	{"a count that wanders slowly", trend.Counted, whole(wander(4, 0.9)), 0, 0.005},
	{"a count that wanders very slowly", trend.Counted, whole(wander(4, 0.98)), 0, 0.005},
	{"a pool that is resized now and then", trend.Counted, resized, 0, 0.005},
	{"a pool that follows a slow tide", trend.Counted, whole(tide), 0, 0.005},
	{"a count that a collector clears", trend.Counted, whole(teeth(14, 2, 12)), 0, 0.005},
	{"one lost each time, some in flight", trend.Counted, sum(each, flicker(0.5, 4, 1)), 1, 1},
	{"12 lost evenly", trend.Counted, whole(line(12)), 1, 1},
	{"12 lost evenly, some in flight", trend.Counted, sum(whole(line(12)), flicker(0.5, 4, 1)), 0.97, 1},
	{"12 lost evenly, a pool beneath", trend.Counted, sum(whole(line(12)), whole(warming(10))), 0.99, 1},
	{"12 lost evenly, with dips", trend.Counted, sum(whole(line(12)), flicker(0.1, 3, -1)), 0.97, 1},
	{"12 lost evenly, 5 given back early", trend.Counted, sum(whole(line(12)), retiring), 0.97, 1},
	{"12 lost evenly, a pool for a while", trend.Counted, sum(whole(line(12)), interlude), 0.97, 1},
	{"14 lost ever faster", trend.Counted, whole(func(*rand.Rand, int) shape { return func(p float64) float64 { return 14 * p * p * p } }), 1, 1},
	{"8 groups of two lost evenly", trend.Counted, sum(whole(line(8)), whole(line(8))), 1, 1},
	{"14 lost evenly under a collector's teeth", trend.Counted, sum(whole(line(14)), whole(teeth(10, 10, 20))), 0.75, 1},
	{"16 lost at random", trend.Counted, events(16, 1, 0), 0.93, 1},
	{"12 lost at random in the second half", trend.Counted, events(12, 1, 0.5), 0.93, 1},
	{"100 lost in a noisy count", trend.Counted, whole(sum(line(100), wander(8, 0.5))), 0.97, 1},

	{"memory that warms up", percent, sum(warming(60), wander(0.4, 0)), 0, 0.02},
	{"a cache that fills", percent, sum(filling(60), wander(0.4, 0)), 0, 0.005},
	{"memory in two steps", percent, sum(events(2, 10, 0), wander(0.2, 0)), 0, 0.005},
	{"a collector's short teeth", percent, sum(teeth(30, 8, 20), wander(0.4, 0)), 0, 0.005},
	{"a collector's long teeth", percent, sum(teeth(30, 1.5, 8), wander(0.4, 0)), 0, 0.005},
	{"memory that wanders", percent, wander(3, 0.9), 0, 0.01},
	{"memory up 10%", percent, sum(line(10), wander(0.4, 0)), 0.99, 1},
	{"memory up 10% after a warm-up", percent, sum(line(10), warming(40), wander(0.4, 0)), 0.8, 1},
	{"memory up 20% under short teeth", percent, sum(line(20), teeth(30, 8, 20)), 0.9, 1},
	{"memory up 100% under long teeth", percent, sum(line(100), teeth(30, 3, 8)), 0.9, 1},
}

const baseline, shortExcess = 100, 0.005

func simulate(s shape, n int) trend.Course {
	var series trend.Series
	for i := range n + 1 {
		series.Add(trend.Point{X: float64(i), Y: baseline + s(float64(i)/float64(n))})
	}
	final := min(s(1), s(1), s(1))
	return trend.Course{Points: series.Points(), Final: baseline + final, Cooled: true}
}

// TestErrorRates holds the method to the rates that docs/verdict.md states.
// With -v it prints that table.
func TestErrorRates(t *testing.T) {
	const runs = 500
	for i, c := range cases {
		row := "| " + c.name
		for _, n := range []int{20, 60, 240, 1000} {
			r := rand.New(rand.NewPCG(uint64(i), uint64(n)))
			var sustained, doubtful float64
			for range runs {
				fit := trend.Analyse(simulate(c.make(r, n), n), c.scale)
				if fit.Shape == event.ShapeSustained {
					sustained++
				} else if fit.Doubtful {
					doubtful++
				}
			}
			share := sustained / runs
			row += fmt.Sprintf(" | %.1f (%.1f)", 100*share, 100*doubtful/runs)
			least, most := c.least, c.most
			if n < 240 {
				least, most = 0, most+shortExcess
			}
			if share < least || share > most {
				t.Errorf("%s over %d recoveries: %.3f called sustained, want %v to %v", c.name, n, share, least, most)
			}
		}
		t.Log(row + " |")
	}
}

func TestBoundsCoverARandomLeak(t *testing.T) {
	const runs, n, chance = 1000, 240, 0.2
	r := rand.New(rand.NewPCG(1, 2))
	covered := 0
	for range runs {
		var held float64
		course := simulate(func(place float64) float64 {
			if place < 1 && r.Float64() < chance {
				held++
			}
			return held
		}, n)
		if fit := trend.Analyse(course, trend.Counted); fit.Low <= chance && chance <= fit.High {
			covered++
		}
	}
	t.Logf("covered %d of %d", covered, runs)
	if covered < 0.9*runs {
		t.Errorf("the bounds held the true rate in %d of %d runs", covered, runs)
	}
}
