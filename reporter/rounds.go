package reporter

import (
	"fmt"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// unread marks a count that could not be taken, in the .tsv and the .closes.
const unread = -1

// extent is the lowest and highest of some counts.
type extent struct {
	low, high int
	counts    int
}

func (x *extent) add(count int) {
	if x.counts == 0 {
		x.low, x.high = count, count
	}
	x.low, x.high = min(x.low, count), max(x.high, count)
	x.counts++
}

func (x extent) String() string {
	if x.counts == 0 {
		return "not counted"
	}
	return fmt.Sprintf("low %d, high %d", x.low, x.high)
}

// round is the answers to one read command: a reading and perhaps a census
// from each host, in any order.
type round struct {
	to        uint64
	phase     event.PhaseName
	unsettled bool
	// counted sums the censuses, and held the clients' own connections.
	counted, held       int
	hasCounted, hasHeld bool
}

func (r *round) connections() int {
	switch {
	case r.hasCounted:
		return r.counted
	case r.hasHeld:
		return r.held
	default:
		return unread
	}
}

// rounds joins readings with their connection counts.
type rounds struct {
	open              round
	readers, counters []event.Source
	// settled spans the connection counts of rounds in which no client was recovering.
	settled extent
	tsv     tsvFile
}

// join makes the open round the one that an answer belongs to.
func (r *rounds) join(to uint64, source event.Source, answered *[]event.Source) {
	if to != r.open.to || slices.Contains(*answered, source) {
		r.flush()
	}
	r.open.to = to
	*answered = append(*answered, source)
}

func (r *rounds) addCensus(source event.Source, c *event.Census) {
	r.join(c.To, source, &r.counters)
	if c.Connections != nil {
		r.open.counted += *c.Connections
		r.open.hasCounted = true
	}
}

func (r *rounds) addReading(source event.Source, reading *event.Reading, now float64) {
	r.join(reading.To, source, &r.readers)
	switch reading.Phase {
	case event.PhaseBaseline, event.PhaseCycling, event.PhaseFinal:
	default:
		return
	}
	if r.open.phase == "" {
		r.tsv.beginRound(now)
	}
	r.open.phase = reading.Phase
	for i := range reading.Clients {
		c := &reading.Clients[i]
		r.open.unsettled = r.open.unsettled || c.Unsettled
		if c.Connections != nil {
			r.open.held += int(*c.Connections)
			r.open.hasHeld = true
		}
		r.tsv.addReading(c)
	}
}

// flush ends the open round.
func (r *rounds) flush() {
	connections := r.open.connections()
	if r.open.phase != "" {
		r.tsv.endRound(r.open.phase, connections)
		if connections != unread && !r.open.unsettled {
			r.settled.add(connections)
		}
	}
	r.open, r.readers, r.counters = round{}, r.readers[:0], r.counters[:0]
}

// endCycle marks the next fault or phase, which the conductor starts only once
// its last read has been answered.
func (r *rounds) endCycle(now float64) {
	if r.tsv.hasSettled {
		r.flush()
		r.tsv.writeSettled(now)
	}
}
