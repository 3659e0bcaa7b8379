package trend

import (
	"math"
	"slices"
)

// Quantile gives the value that has the share q of the others below it. It is
// always one of the values, the upper one in a tie. There must be at least one.
func Quantile(values []float64, q float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return sorted[int(math.Round(q*float64(len(sorted)-1)))]
}

// Median is the middle value, or the upper of the two middle ones.
func Median(values []float64) float64 { return Quantile(values, 0.5) }

// MedianBounds gives a distribution-free 95% interval for the median.
func MedianBounds(values []float64) (low, high float64) {
	reach := min(0.5, 1/math.Sqrt(float64(len(values))))
	return Quantile(values, 0.5-reach), Quantile(values, 0.5+reach)
}

// Sample keeps an evenly spaced subset of any number of values, for quantiles.
// The zero value is empty.
type Sample struct {
	values []float64
	// One value in 1<<shift is kept.
	seen, shift uint
}

const maxSample = 1024

// Add offers a value.
func (s *Sample) Add(value float64) {
	s.seen++
	// A multiplicative hash picks the values, because a fixed stride would
	// lock onto faults that are used in turn.
	if s.shift > 0 && (uint64(s.seen)*0x9E3779B97F4A7C15)>>(64-s.shift) != 0 {
		return
	}
	s.values = append(s.values, value)
	if len(s.values) == maxSample {
		slices.Sort(s.values)
		for i := range maxSample / 2 {
			s.values[i] = s.values[2*i+int(s.shift%2)]
		}
		s.values = s.values[:maxSample/2]
		s.shift++
	}
}

// Values gives the subset, in no order. It is valid until the next Add.
func (s *Sample) Values() []float64 { return s.values }
