package trend

import "math"

const (
	// A leak is shown by at least minLosses separate losses, minLateLosses of
	// them in the second half. One step, however tall, is one loss.
	minLosses, minLateLosses = 5, 3
	// minLost is the fewest things lost in all.
	minLost = 6
	// minSpread is the share of the run that the losses after its first quarter
	// must cover. Closer together they are one burst.
	minSpread = 0.2
	// A quiet end of up to usualQuiet of the run means nothing. One of more than
	// longestQuiet means that the growth is over.
	usualQuiet, longestQuiet = 1.0 / 6, 0.25
)

// keepsLosing tests a count's floor for a leak. Each rise of the floor is a
// loss. A leak's losses are many, are spread over the run, and go on to its end;
// warm-up, a pool and things opened late each lack one of the three.
func keepsLosing(floor curve, material float64) (sustained, doubtful bool) {
	var losses, late int
	var first, last, longestGap float64
	for i := 1; i < len(floor); i++ {
		if floor[i].Y == floor[i-1].Y {
			continue
		}
		place := floor.place(floor[i])
		if losses++; losses > 1 {
			longestGap = max(longestGap, place-last)
		}
		if first == 0 && place > 0.25 {
			first = place
		}
		if place > 0.5 {
			late++
		}
		last = place
	}
	lateLost := floor.at(1) - floor[max(0, floor.index(math.Nextafter(0.5, 1))-1)].Y
	if floor.gain(0, 1) < minLost || lateLost < material || fading(floor, true) {
		return false, false
	}
	quiet := 1 - last
	ongoing := quiet <= max(usualQuiet, 2*longestGap)
	many := losses >= minLosses && late >= minLateLosses
	spread := last-first >= minSpread
	if many && spread && ongoing && quiet <= longestQuiet {
		return true, false
	}
	if spread {
		return false, ongoing && losses > maxSteps && late >= minLateLosses-1
	}
	// A burst that the end of the run cut short may be a leak that began late.
	return false, late >= minLosses && quiet <= 2*(last-first)/float64(late)
}

// fading reports whether growth is dying away as a warm-up does, with each
// quarter of the run gaining far less than the one before.
func fading(c curve, whole bool) bool {
	second, third, fourth := c.gain(0.25, 0.5), c.gain(0.5, 0.75), c.gain(0.75, 1)
	// Small counts differ that much by chance.
	if whole && second-fourth < 3*math.Sqrt(second+fourth) {
		return false
	}
	return fourth < 0.5*third && third < 0.6*second
}
