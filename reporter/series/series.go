// Package series keeps measurements over time in bounded memory. It reads and
// writes no events.
package series

import (
	"math"
	"slices"
)

// Missing stands for a value that could not be read.
var Missing = float32(math.NaN())

// IsMissing reports whether the value could not be read.
func IsMissing(value float32) bool { return math.IsNaN(float64(value)) }

// Series is a table of rows in time order. It keeps every row up to its limit.
// Past that, each pair of rows stands for a stretch of the input, and holds
// each column's lowest and highest value in the order in which they came, so
// that neither a peak nor the floor is lost.
type Series struct {
	width, limit int
	times        []float64
	values       []float32
	// stride is how many input rows a full pair stands for, and open how many
	// the last pair stands for so far.
	stride, open int
}

// New makes a series of width columns that holds at most limit rows.
func New(width, limit int) *Series {
	// Halving works on two pairs at a time.
	return &Series{width: width, limit: max(limit/4*4, 4), stride: 2}
}

// Len counts the rows held.
func (s *Series) Len() int { return len(s.times) }

// Time is a row's time.
func (s *Series) Time(row int) float64 { return s.times[row] }

// Row gives a row's values. They are valid until the next Add.
func (s *Series) Row(row int) []float32 { return s.values[row*s.width:][:s.width] }

// Add appends a row, which must have the series' width.
func (s *Series) Add(time float64, row []float32) {
	if s.open == s.stride {
		s.open = 0
		if s.Len() == s.limit {
			s.halve()
		}
	}
	s.open++
	if s.open > 2 {
		s.absorb(s.Len()-2, time, row)
		return
	}
	s.times = append(s.times, time)
	s.values = append(s.values, row...)
}

// Within gives a copy of at most limit rows.
func (s *Series) Within(limit int) *Series {
	within := New(s.width, limit)
	if s.Len() <= within.limit {
		within.times, within.values, within.open = slices.Clone(s.times), slices.Clone(s.values), s.Len()%2
		return within
	}
	pairs := within.limit / 2
	within.stride = (s.Len() + pairs - 1) / pairs
	for row, time := range s.times {
		within.Add(time, s.Row(row))
	}
	return within
}

func (s *Series) halve() {
	for from := 0; from < s.Len(); from += 4 {
		s.absorb(from, s.times[from+2], s.Row(from+2))
		s.absorb(from, s.times[from+3], s.Row(from+3))
		copy(s.times[from/2:], s.times[from:from+2])
		copy(s.values[from/2*s.width:], s.values[from*s.width:(from+2)*s.width])
	}
	s.times, s.values = s.times[:len(s.times)/2], s.values[:len(s.values)/2]
	s.stride *= 2
}

// absorb widens the pair that starts at a row to cover a later row too.
func (s *Series) absorb(pair int, time float64, row []float32) {
	s.times[pair+1] = time
	first, second := s.Row(pair), s.Row(pair+1)
	for column, c := range row {
		a, b := first[column], second[column]
		switch {
		case a <= c && c <= b, b <= c && c <= a, IsMissing(c):
			// The pair already spans it.
		case a <= b && b < c, a >= b && b > c, IsMissing(b):
			second[column] = c
		default:
			first[column], second[column] = b, c
		}
	}
}
