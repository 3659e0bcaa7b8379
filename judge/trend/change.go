package trend

// Change says how a figure that is known to have moved got there.
type Change struct {
	// Sudden says that one shift between two levels fits better than a line.
	Sudden bool
	// At is the first point at the new level.
	At Point
	// Clear says that the better of the two explains most of the variance.
	Clear bool
}

// FindChange fits a line and the best single shift by least squares. It needs
// only four points, so it can name the shape of a run too short for Analyse.
func FindChange(points []Point) Change {
	if len(points) < 4 {
		return Change{}
	}
	n := float64(len(points))
	var meanX, meanY float64
	for _, p := range points {
		meanX, meanY = meanX+p.X/n, meanY+p.Y/n
	}
	var xx, xy, yy, below, byShift float64
	var at Point
	for i, p := range points {
		dx, dy := p.X-meanX, p.Y-meanY
		xx, xy, yy = xx+dx*dx, xy+dx*dy, yy+dy*dy
		if left := float64(i); i > 0 {
			if explained := below * below * n / (left * (n - left)); explained > byShift {
				byShift, at = explained, p
			}
		}
		below += dy
	}
	if xx == 0 || yy == 0 {
		return Change{}
	}
	byLine := xy * xy / xx
	// A shift has its place to choose as well as its size, so it must do
	// clearly better than the line.
	sudden := yy-byShift < (yy-byLine)/1.5
	return Change{Sudden: sudden, At: at, Clear: max(byShift, byLine) >= yy/2}
}
