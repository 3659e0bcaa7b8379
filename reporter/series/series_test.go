package series

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func present(s *Series, column int) (values []float32) {
	for row := range s.Len() {
		if value := s.Row(row)[column]; !IsMissing(value) {
			values = append(values, value)
		}
	}
	return values
}

func TestPeaksAndFloorsSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit, within := 4*rapid.IntRange(1, 20).Draw(t, "limit"), 4*rapid.IntRange(1, 20).Draw(t, "within")
		s := New(2, limit)
		var all []float32
		rows := rapid.IntRange(1, 1000).Draw(t, "rows")
		for row := range rows {
			value := Missing
			if n := rapid.IntRange(-10, 100).Draw(t, "value"); n >= 0 || row == 0 {
				value = float32(n)
				all = append(all, value)
			}
			s.Add(float64(row), []float32{value, float32(row)})
		}
		if rows <= limit && !slices.Equal(present(s, 0), all) {
			t.Fatal("a series within its limit lost a row")
		}
		for limit, s := range map[int]*Series{limit: s, within: s.Within(within)} {
			kept := present(s, 0)
			if s.Len() > limit || slices.Max(kept) != slices.Max(all) || slices.Min(kept) != slices.Min(all) {
				t.Fatalf("kept %v of %v", kept, all)
			}
			if !slices.IsSorted(s.times) || !slices.IsSorted(present(s, 1)) || s.Time(0) != 0 || s.Time(s.Len()-1) != float64(rows-1) {
				t.Fatalf("times %v, a rising column %v", s.times, present(s, 1))
			}
		}
	})
}

func TestRowsStayEvenlySpread(t *testing.T) {
	s := New(1, 100)
	for row := range 100_000 {
		s.Add(float64(row), []float32{0})
	}
	for row := 1; row < s.Len(); row++ {
		if gap := s.Time(row) - s.Time(row-1); gap > 4000 {
			t.Fatalf("row %d stands for %v rows", row, gap)
		}
	}
}
