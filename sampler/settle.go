package sampler

import "github.com/soakctl/soakctl/bus/event"

const (
	// stillReadings is how many equal measurements in a row make a client steady.
	stillReadings = 3
	// settleSeconds bounds the wait for counts that never hold still.
	settleSeconds = 0.1
	// A pool that is not whole again gets poolGapSeconds for its next connection,
	// and poolSeconds for all of them.
	poolGapSeconds, poolSeconds = 0.25, 2.0
)

// level is the counts of a reading: descriptors, threads and processes.
type level [3]int64

func levelOf(r *event.ClientReading) level {
	if r.Descriptors == nil || r.Threads == nil {
		return level{}
	}
	return level{*r.Descriptors, *r.Threads, int64(r.Processes)}
}

func (l level) sum() int64 { return l[0] + l[1] + l[2] }

// settling picks the reading that stands for a client that has just recovered.
type settling struct {
	// confirmed is when the recovery was plain, and from when the measuring began.
	confirmed, from float64
	level           level
	still           int
	lowest          *event.ClientReading
}

// awaitsPool reports whether more of the hit's connections may be about to return.
func (s *settling) awaitsPool(h *hit, now float64) bool {
	return s.still == 0 && h.fresh < h.struck && now-h.newest < poolGapSeconds && now-s.confirmed < poolSeconds
}

// offer takes one more measurement, and gives the settled one or nil. Of counts
// that never hold still it gives the lowest, which has the least work in flight.
func (s *settling) offer(r event.ClientReading, now float64) *event.ClientReading {
	if s.still == 0 {
		s.from = now
	}
	if level := levelOf(&r); level != s.level {
		s.level, s.still = level, 0
	}
	if s.still++; s.still >= stillReadings {
		return &r
	}
	if r.Descriptors != nil && (s.lowest == nil || s.level.sum() <= levelOf(s.lowest).sum()) {
		s.lowest = &r
	}
	if now-s.from >= settleSeconds {
		return s.lowest
	}
	return nil
}
