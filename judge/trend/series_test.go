package trend_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

func TestSeriesStaysSmallAndKeepsTheLowest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 20_000).Draw(t, "readings")
		stride := rapid.Float64Range(0, 100).Draw(t, "stride")
		dip := rapid.IntRange(0, n-1).Draw(t, "dip")
		var s trend.Series
		for i := range n {
			y := 50 + float64(i%7)
			if i == dip {
				y = 1
			}
			s.Add(trend.Point{X: stride * float64(i/2), Y: y})
		}
		points, lowest := s.Points(), math.Inf(1)
		for i, p := range points {
			lowest = min(lowest, p.Y)
			if i > 0 && p.X <= points[i-1].X {
				t.Fatalf("point %d is at %v, after %v", i, p.X, points[i-1].X)
			}
		}
		if len(points) > 256 || lowest != 1 {
			t.Fatalf("%d points with a lowest of %v", len(points), lowest)
		}
	})
}

func TestAnalyseIsFiniteOnAnyCourse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s trend.Series
		var x float64
		for _, y := range rapid.SliceOf(rapid.IntRange(-5, 40)).Draw(t, "values") {
			x += float64(rapid.IntRange(0, 3).Draw(t, "gap"))
			s.Add(trend.Point{X: x, Y: float64(y)})
		}
		course := trend.Course{Points: s.Points(), Final: float64(rapid.IntRange(-5, 40).Draw(t, "final")), Cooled: rapid.Bool().Draw(t, "cooled")}
		fit := trend.Analyse(course, rapid.SampledFrom([]trend.Scale{trend.Counted, percent, {}}).Draw(t, "scale"))
		if total := fit.Rate + fit.Low + fit.High + fit.Late + fit.Noise + fit.Detectable; math.IsNaN(total) || math.IsInf(total, 0) {
			t.Fatalf("not finite: %+v", fit)
		}
		if fit.Low > fit.Rate || fit.Rate > fit.High {
			t.Fatalf("the bounds miss the rate: %+v", fit)
		}
	})
}

func TestShapes(t *testing.T) {
	const n = 200
	for _, c := range []struct {
		want  event.Shape
		shape shape
		final float64
	}{
		{event.ShapeFlat, func(float64) float64 { return 0 }, 0},
		{event.ShapeWarmup, func(p float64) float64 { return math.Floor(min(8, 80*p)) }, 8},
		{event.ShapeStep, func(p float64) float64 { return 9 * math.Floor(p+0.3) }, 9},
		{event.ShapePlateau, func(p float64) float64 { return math.Floor(min(12, 20*p)) }, 12},
		{event.ShapeSustained, func(p float64) float64 { return math.Floor(10 * p) }, 10},
		{event.ShapeReleased, func(p float64) float64 { return math.Floor(50 * p) }, 0},
		// Five things held from the first fault until the calm hide no leak beneath them.
		{event.ShapeSustained, func(p float64) float64 { return math.Floor(12*p) + 5*math.Ceil(p) }, 12},
	} {
		course := simulate(c.shape, n)
		course.Final = baseline + c.final
		if got := trend.Analyse(course, trend.Counted).Shape; got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

// A pass states the smallest leak that it could have seen, so that leak must fail.
func TestTheDetectableRateIsDetected(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(10, 5000).Draw(t, "recoveries")
		scale := rapid.SampledFrom([]trend.Scale{trend.Counted, percent}).Draw(t, "scale")
		least := trend.Analyse(simulate(func(float64) float64 { return 0 }, n), scale).Detectable
		leak := line(least * float64(n))
		if scale.Whole {
			leak = whole(leak)
		}
		if fit := trend.Analyse(simulate(leak(nil, n), n), scale); fit.Shape != event.ShapeSustained {
			t.Fatalf("a leak of %v per recovery is called %s", least, fit.Shape)
		}
	})
}

func TestSampleKeepsQuantiles(t *testing.T) {
	var s trend.Sample
	for i := range 1_000_000 {
		// Every fourth value is slow, as with four faults in turn.
		s.Add(float64(i%1000) + 1000*float64(i%4/3))
	}
	values := s.Values()
	if median := trend.Median(values); len(values) > 1024 || math.Abs(median-667) > 60 {
		t.Errorf("%d values with a median of %v, want about 667", len(values), median)
	}
}
