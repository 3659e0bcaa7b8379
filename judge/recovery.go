package judge

import (
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// recovery is the evidence of how a client was hit and how it came back.
type recovery struct {
	hits, count int
	// lastHit is the latest fault that hit a connection.
	lastHit cut
	// back is the latest cycle that it came back from, and down the first cut
	// since then.
	back int
	down cut
	// late is the slowest recovery among those past their limit.
	late      cut
	lateCount int
	lateCycle int
	// silenced is the cycle of a blackhole that the client is waiting out.
	silenced int
	// excusedCycle is the last cycle whose timing a restart may have spoilt.
	excusedCycle int

	seconds trend.Sample
	worst   float64

	// proxyDials is exact, and seenDials is what the sampler caught.
	proxyDials, seenDials int
	// burst counts the dials since the last fault, and storm is the worst burst.
	burst, storm int
	stormCut     cut
	lastCut      cut
	// widest is the most connections that one fault hit.
	widest int
}

// cut is one fault that hit a client. Cycles count from 1, so the zero value is none.
type cut struct {
	cycle int
	fault event.FaultKind
	// seconds is how long the client is known to have been away.
	seconds float64
	reason  string
}

func (r *recovery) hit(hit *event.Hit, p *event.Close) {
	r.burst, r.lastCut = 0, cut{cycle: p.Cycle, fault: p.Fault}
	if hit.Connections > 0 {
		r.hits++
		r.lastHit = r.lastCut
		r.widest = max(r.widest, hit.Connections)
		if r.down.cycle == 0 && p.Cycle > r.back {
			r.down = r.lastCut
		}
	} else if r.silenced == p.Cycle && r.down.fault != event.FaultBlackhole {
		r.silenced = 0
	}
	r.dialled(hit.Dials)
}

func (r *recovery) dialled(dials int) {
	// The dials before the first fault are the client's start.
	if r.lastCut.cycle == 0 {
		return
	}
	r.proxyDials += dials
	r.burst += dials
	r.noteBurst(r.burst)
}

func (r *recovery) noteBurst(dials int) {
	if dials > r.storm {
		r.storm, r.stormCut = dials, r.lastCut
	}
}

func (r *recovery) confirm(p *event.Recovery, limits event.Limits) {
	r.count++
	r.back = max(r.back, p.Cycle)
	if p.Cycle >= r.down.cycle {
		r.down = cut{}
		if r.lastHit.cycle > r.back {
			r.down = r.lastHit
		}
	}
	// The wait is over unless a later blackhole is in flight, or has hit.
	if r.back >= r.silenced || r.silenced <= r.lastCut.cycle && r.down.cycle == 0 {
		r.silenced = 0
	}
	r.seenDials += p.Dials
	r.noteBurst(p.Dials)
	r.seconds.Add(p.Seconds)
	r.worst = max(r.worst, p.Seconds)
	if p.Seconds > limits.RecoverySeconds(p.Fault) {
		r.noteLate(cut{cycle: p.Cycle, fault: p.Fault, seconds: p.Seconds})
	}
}

func (r *recovery) missed(p *event.Overdue, limits event.Limits) {
	away := cut{p.Cycle, p.Fault, p.Seconds, p.Reason}
	if p.Cycle > r.back && r.down.seconds == 0 {
		r.down = away
	}
	if p.Seconds >= limits.RecoverySeconds(p.Fault) {
		r.noteLate(away)
	}
}

func (r *recovery) noteLate(away cut) {
	if away.cycle <= r.excusedCycle {
		return
	}
	if away.cycle != r.lateCycle {
		r.lateCount, r.lateCycle = r.lateCount+1, away.cycle
	}
	if away.seconds > r.late.seconds {
		r.late = away
	}
}

func (r *recovery) spread() *event.Spread {
	values := r.seconds.Values()
	if len(values) == 0 {
		return nil
	}
	return &event.Spread{Median: trend.Median(values), P99: trend.Quantile(values, 0.99), Worst: r.worst}
}

func (r *recovery) dialsEach() *float64 {
	dials := max(r.proxyDials, r.seenDials)
	if r.count == 0 || dials == 0 {
		return nil
	}
	return new(float64(dials) / float64(r.count))
}

func causedBy(f event.Finding, k cut) event.Finding {
	f.Fault, f.SinceCycle = k.fault, &k.cycle
	return f
}

// recovering fails a client that never came back from a fault, or took too long.
func recovering(c *client, v view) []event.Finding {
	r := &c.recovery
	if c.out() {
		return nil
	}
	down, late := r.down, r.late
	overdue := down.seconds > 0 && down.seconds >= c.plan.Limits.RecoverySeconds(down.fault)
	// A restart can lose the sampler's confirmation, but never all of them.
	unconfirmed := down.seconds == 0 && down.cycle <= r.excusedCycle && r.count > 0
	switch {
	case down.cycle > 0 && (overdue || (c.concluded(v) || v == asLatest) && !unconfirmed):
		f := c.finding(event.Progress, "never recovered from the %s fault of cycle %d%s", down.fault, down.cycle, because(down.reason))
		f.Detail = down.reason
		return []event.Finding{causedBy(f, down)}
	case late.cycle > 0:
		limit := c.plan.Limits.RecoverySeconds(late.fault)
		f := c.finding(event.Progress, "was slow to recover %s: the %s fault of cycle %d kept it away for at least %s, and %s is allowed",
			plural(r.lateCount, "time", "times"), late.fault, late.cycle, span(late.seconds), span(limit))
		f.Limit = &limit
		return []event.Finding{causedBy(f, late)}
	}
	return nil
}

// A storm is more dials after one fault than any back-off explains: stormDials
// for each connection, and as many again for each second that the fault lasts.
const stormDials = 100

// dialStorm reports a client that redials without backing off.
func dialStorm(c *client, _ view) []event.Finding {
	r := &c.recovery
	limit := stormDials * float64(max(1, r.widest)) * max(1, c.plan.Faults.Seconds)
	if float64(r.storm) <= limit {
		return nil
	}
	f := c.finding(event.Disturbance, "dials in a storm: %d dials after the %s fault of cycle %d", r.storm, r.stormCut.fault, r.stormCut.cycle)
	f.Limit = &limit
	return []event.Finding{suspect(causedBy(f, r.stormCut))}
}

// extraConnections reports a client that ends with more live connections than
// it began with, in every reading.
func extraConnections(c *client, v view) []event.Finding {
	t := &c.connections
	if v != asRecorded || len(t.opening) == 0 || len(t.closing) == 0 || c.died() {
		return nil
	}
	before, after := trend.Quantile(t.opening, 1), trend.Quantile(t.closing, 0)
	if after <= before {
		return nil
	}
	f := c.finding(event.Descriptors, "ends with %s live connections and began with %s", number(after), number(before))
	f.Limit = &before
	return []event.Finding{suspect(f)}
}
