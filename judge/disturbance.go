package judge

import "github.com/soakctl/soakctl/bus/event"

// census holds the broker's connection counts, which are all that an import
// knows of its faults. A count that could not be read is in neither figure.
type census struct {
	// calm is the lowest count in a baseline or final reading, and busiest the
	// highest in any.
	calm, busiest *int
	// remaining is the lowest count straight after a close.
	remaining *int
}

func lower(known, count *int) *int {
	if count == nil || known != nil && *known <= *count {
		return known
	}
	return count
}

func (s *census) count(connections *int, phase event.PhaseName) {
	if connections == nil {
		return
	}
	if s.busiest == nil || *connections > *s.busiest {
		s.busiest = connections
	}
	// With no connections, every client is gone and the count says nothing of the faults.
	if (phase == event.PhaseBaseline || phase == event.PhaseFinal) && *connections > 0 {
		s.calm = lower(s.calm, connections)
	}
}

func (s *census) closed(remaining *int) { s.remaining = lower(s.remaining, remaining) }

func (s *census) dipped() bool {
	settled := lower(s.calm, s.busiest)
	return settled != nil && s.remaining != nil && *s.remaining < *settled
}

// rareHits is how many cycles there must be for each hit before a client counts as hardly tested.
const rareHits = 10

// disturbed fails a client that no fault reached, because its figures test
// nothing. One that few reached is suspect, unless that is because it was away.
func disturbed(c *client, v view) []event.Finding {
	if !c.faulted() || !c.concluded(v) || c.life.lost != nil {
		return nil
	}
	if c.imported() {
		if c.census.dipped() {
			return nil
		}
		return []event.Finding{c.finding(event.Disturbance,
			"was not tested: no count after a close was below the count while settled, over %s", plural(c.cycles, "cycle", "cycles"))}
	}
	switch hits := max(c.recovery.hits, c.recovery.count); {
	case c.died():
		return nil
	case hits == 0:
		return []event.Finding{c.finding(event.Disturbance, "was not tested: no fault hit a connection of it in %s%s",
			plural(c.cycles, "cycle", "cycles"), because(c.closeError))}
	case rareHits*hits < c.cycles && len(recovering(c, v)) == 0 && len(disconnected(c, v)) == 0:
		return []event.Finding{suspect(c.finding(event.Disturbance, "was hardly tested: only %d of %d faults hit a connection of it%s",
			hits, c.cycles, because(c.closeError)))}
	default:
		return nil
	}
}
