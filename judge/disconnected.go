package judge

import (
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// certainMisses is how many faults in a row must find no connection before a
// client that always had one counts as lost, and not as between two.
const certainMisses = 3

// disconnected reports a client that recovered, then lost its connection with no
// fault to cut it, and never opened another. No recovery is due of it, and without
// counters nothing else would notice. One that other faults missed too may only
// connect when it has work, so it is suspect.
func disconnected(c *client, v view) []event.Finding {
	r, t := &c.recovery, &c.connections
	missed := r.lastCut.cycle - r.lastHit.cycle
	if v != asRecorded || c.out() || c.progress.samples > 0 || r.hits == 0 || r.down.cycle > 0 || missed == 0 {
		return nil
	}
	if len(t.opening) == 0 || len(t.closing) == 0 || slices.Min(t.opening) == 0 || slices.Max(t.closing) > 0 {
		return nil
	}
	f := causedBy(c.finding(event.Progress, "lost its connection after the %s fault of cycle %d and ends without one: the last %s found none to hit",
		r.lastHit.fault, r.lastHit.cycle, plural(missed, "fault", "faults")), r.lastHit)
	if missed < certainMisses || r.hits < r.lastHit.cycle {
		f = suspect(f)
	}
	return []event.Finding{f}
}

// fewerConnections reports a client without counters that got back only some of
// its connections. A pool that refills on demand does the same, so it is suspect.
func fewerConnections(c *client, v view) []event.Finding {
	t := &c.connections
	if v != asRecorded || c.out() || c.progress.samples > 0 || c.recovery.count == 0 || len(t.opening) == 0 || len(t.closing) == 0 {
		return nil
	}
	before, after := slices.Min(t.opening), slices.Max(t.closing)
	if after == 0 || after >= before {
		return nil
	}
	return []event.Finding{suspect(c.finding(event.Progress, "began with %s live connections and ends with %s: it may never have reopened the rest",
		number(before), number(after)))}
}
