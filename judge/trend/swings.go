package trend

import "math"

// Swings watches a count for the sawtooth that a collector leaves: many small
// rises, then one large fall. Noise falls as often as it rises. The zero value
// is ready.
type Swings struct {
	// Rises and Falls count the changes between successive values.
	Rises, Falls int
	// Piles counts the climbs that ended in a large fall, and Tallest is the
	// largest such fall.
	Piles   int
	Tallest float64
	// Gained is the sum of all rises.
	Gained float64

	previous float64
	// climb counts the rises since the last fall.
	climb int
	begun bool
}

const (
	// pileHeight is above what a client holds in passing during one recovery.
	pileHeight = 6
	pileClimb  = 2
)

// Add takes the next value.
func (s *Swings) Add(value float64) {
	change := value - s.previous
	switch {
	case !s.begun:
	case change > 0:
		s.Rises++
		s.climb++
		s.Gained += change
	case change < 0:
		s.Falls++
		if -change >= pileHeight && s.climb >= pileClimb {
			s.Piles++
			s.Tallest = max(s.Tallest, -change)
		}
		s.climb = 0
	}
	s.previous, s.begun = value, true
}

// Break says that the next value does not follow on from the last.
func (s *Swings) Break() { s.begun, s.climb = false, 0 }

// Sawtooth reports whether values pile up and are cleared. Among n changes of
// independent noise, rises less falls has a standard deviation of sqrt(n/3), so
// this asks for three and a half of them.
func (s *Swings) Sawtooth() bool {
	surplus := float64(s.Rises - s.Falls)
	return s.Piles > 0 && 4*s.Piles >= s.Falls && surplus >= 2*math.Sqrt(float64(s.Rises+s.Falls))
}

// Noisy reports whether the values go both ways more than once.
func (s *Swings) Noisy() bool { return s.Rises > 1 && s.Falls > 1 }
