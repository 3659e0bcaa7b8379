// Package trend holds the judge's statistics: a series of bounded size, and
// the tests that tell sustained growth from warm-up, steps and noise. It knows
// nothing of clients, and reads and writes no events.
package trend

// Point is one reading, or the lowest of a stretch of them.
type Point struct {
	// X is the progress of the run: recoveries, or seconds.
	X float64
	Y float64
	// Seconds and Cycle say when the reading was taken.
	Seconds float64
	Cycle   int
}

// maxPoints is just above the default schedule's 240 recoveries, so that such
// a run is judged on every one of them.
const maxPoints = 256

// Series keeps at most maxPoints of any number of readings. Past that, each
// point is the lowest of a stretch of X, so what it keeps is the lower envelope.
// The zero value is empty.
type Series struct {
	points []Point
	// width is the stretch of X that one point stands for, and edge is where
	// the last point's stretch began.
	width, edge float64
}

// Add appends a reading. X must not decrease.
func (s *Series) Add(p Point) {
	n := len(s.points)
	if n > 0 && (p.X <= s.edge || p.X < s.edge+s.width) {
		if p.Y < s.points[n-1].Y {
			s.points[n-1] = p
		}
		return
	}
	if n == maxPoints {
		s.width = 2 * (p.X - s.points[0].X) / maxPoints
		old := s.points
		s.points = s.points[:0]
		for _, kept := range old {
			s.Add(kept)
		}
		s.Add(p)
		return
	}
	s.points, s.edge = append(s.points, p), p.X
}

// Points gives the points in order. They are valid until the next Add.
func (s *Series) Points() []Point { return s.points }
