package nightly

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// Creep is a figure that rises from night to night. No gate sees that, as each
// night is compared only with its own start.
type Creep struct {
	Leg string `json:"leg"`
	Subject
	// From is its median over the first third of the points, and To its last value.
	From   float64 `json:"from"`
	To     float64 `json:"to"`
	Points []Point `json:"points"`
}

// Point is one night's value of a figure.
type Point struct {
	Date  string  `json:"date"`
	Value float64 `json:"value"`
}

func (c Creep) String() string {
	return fmt.Sprintf("%s: %s rose from %s to %s over %d nights, since %s",
		c.Leg, c.Label(), c.Show(c.From), c.Show(c.To), len(c.Points), c.Points[0].Date)
}

// windows are the numbers of latest nights that are looked at, in turn. The
// short ones show a new creep that the long calm before it would hide.
var windows = []int{90, 30, 7}

// least is the rise that matters: a share of the earlier level, and an amount.
var least = map[event.Kind]struct{ share, amount float64 }{
	event.Memory:      {0.05, 128},
	event.Descriptors: {0, 1},
	event.Threads:     {0, 1},
	event.Latency:     {0.5, 0},
	Recovery:          {0.5, 0.1},
}

// creeps looks at the figures that each leg had when it last gave any.
func creeps(nights []Night) []Creep {
	found := []Creep{}
	seen := map[string]bool{}
	for _, night := range slices.Backward(nights[max(0, len(nights)-windows[len(windows)-1]):]) {
		for _, leg := range night.Legs {
			if seen[leg.Name] || len(leg.Figures) == 0 {
				continue
			}
			seen[leg.Name] = true
			series := seriesOf(nights, leg)
			for _, figure := range leg.Figures {
				if creep, ok := creepOf(figure.Subject, series[figure.Subject]); ok {
					creep.Leg = leg.Name
					found = append(found, creep)
				}
			}
		}
	}
	return found
}

// seriesOf gathers a leg's figures from the nights in which it had the same schedule.
func seriesOf(nights []Night, like Leg) map[Subject][]Point {
	series := map[Subject][]Point{}
	for _, night := range nights {
		for _, leg := range night.Legs {
			if leg.Name != like.Name || leg.Schedule != like.Schedule {
				continue
			}
			for _, figure := range leg.Figures {
				series[figure.Subject] = append(series[figure.Subject], Point{night.Date, figure.Value})
			}
		}
	}
	return series
}

func creepOf(subject Subject, all []Point) (Creep, bool) {
	for _, window := range windows {
		points := all[max(0, len(all)-window):]
		values := make([]float64, len(points))
		for i, p := range points {
			values[i] = p.Value
		}
		if !rises(values) {
			continue
		}
		third := len(values) / 3
		from, to := trend.Median(values[:third]), values[len(values)-1]
		// One high night is no creep, and one that has been mended is no news.
		latest := min(to, trend.Median(values[len(values)-max(3, third):]))
		if enough := least[subject.Kind]; latest-from >= max(enough.share*from, enough.amount) {
			return Creep{Subject: subject, From: from, To: to, Points: points}, true
		}
	}
	return Creep{}, false
}

// rises is the Mann-Kendall test at about 1%, which takes five values at least.
func rises(values []float64) bool {
	spread := func(n int) int { return n * (n - 1) * (2*n + 5) }
	score, variance, ties := 0, spread(len(values)), map[float64]int{}
	for i, value := range values {
		ties[value]++
		for _, earlier := range values[:i] {
			score += cmp.Compare(value, earlier)
		}
	}
	for _, n := range ties {
		variance -= spread(n)
	}
	return score > 0 && float64(score) >= 2.33*math.Sqrt(float64(variance)/18)
}
