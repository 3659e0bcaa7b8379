package load

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/soakctl/soakctl/launcher/load/param"
)

// follow takes ops from one time to another, and oversleeps each wait. It returns their number, and the last one's lateness.
func follow(s *schedule, from, to, oversleep time.Duration) (ops int, late time.Duration) {
	for now := from; now < to; {
		due, wait := s.take(now)
		if wait > 0 {
			now += wait + oversleep
		} else {
			ops, late = ops+1, now-due
		}
	}
	return ops, late
}

func TestScheduleKeepsItsRateOnACoarseTimer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := math.Pow(10, rapid.Float64Range(1, 5).Draw(t, "exponent"))
		burst := rapid.Float64Range(1, 2).Draw(t, "burst")
		oversleep := time.Duration(rapid.Int64Range(0, int64(20*time.Millisecond)).Draw(t, "oversleep"))
		ops, _ := follow(&schedule{rate: param.Rate{PerSecond: rate, Burst: burst}}, 0, 10*time.Second, oversleep)
		if want := 10 * rate; math.Abs(float64(ops)-want) > 1+want/200 {
			t.Fatalf("%d ops, want %.0f", ops, want)
		}
	})
}

func TestALateScheduleCatchesUpAtItsBurst(t *testing.T) {
	s := &schedule{rate: param.Rate{PerSecond: 1000, Burst: 1.5}}
	// Nothing was taken for 10 s. That leaves 10,000 ops, which 500 more a second make up in 20 s.
	for _, c := range []struct {
		from, to, late time.Duration
		ops            int
	}{{10, 20, 5, 15_000}, {20, 30, 0, 15_000}, {30, 40, 0, 10_000}} {
		ops, late := follow(s, c.from*time.Second, c.to*time.Second, 0)
		if math.Abs(float64(ops-c.ops)) > 100 || (late-c.late*time.Second).Abs() > 100*time.Millisecond {
			t.Errorf("%+v: got %d ops, %s late", c, ops, late)
		}
	}
}
