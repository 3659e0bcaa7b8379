package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
)

// life is the evidence that a client ran and could be read.
type life struct {
	started float64
	begun   bool
	exit    *event.Exited
	// gone says that the latest reading found no process. endedAt is the exit,
	// or else the first such reading.
	gone    bool
	endedAt moment
	lost    *event.Lost
	// unread is the latest reason given for an absent value.
	unread string
	// readings counts those that found the client alive, and steady those of
	// them after a drift run's warm-up. seen is the newest.
	readings, steady int
	seen             moment
	// counted says that a final reading had a counter.
	counted bool
}

// start keeps the first time, since a restarted launcher may repeat itself.
func (l *life) start(seconds float64) {
	if !l.begun {
		l.started, l.begun = seconds, true
	}
}

func (l *life) exited(p *event.Exited, at moment) {
	if l.exit == nil {
		l.exit, l.endedAt = p, at
	}
}

func (l *life) read(r *event.ClientReading, at moment, where place) {
	if r.Gone && !l.dead() {
		l.endedAt = at
	}
	l.gone = r.Gone
	if r.Gone {
		return
	}
	l.readings++
	l.seen = at
	if where == inSteady {
		l.steady++
	}
	if where == inFinal && (r.Published != nil || r.Consumed != nil) {
		l.counted = true
	}
	if r.Unread != "" {
		l.unread = r.Unread
	}
}

func (l *life) dead() bool { return l.gone || l.exit != nil }

// finished reports whether a drift run's load ended by itself once its time was
// up. A driver that prints a row per interval stops after its last whole one.
func (c *client) finished() bool {
	exit, schedule := c.life.exit, c.plan.Schedule
	return c.drifting() && exit != nil && exit.Code != nil && *exit.Code == 0 && exit.Guard == "" &&
		c.life.endedAt.seconds-c.life.started >= schedule.DurationSeconds-schedule.SampleSeconds-1
}

func (c *client) died() bool { return c.life.dead() && !c.finished() }

// running fails a client that died, or whose agent was lost.
func running(c *client, _ view) []event.Finding {
	if lost := c.life.lost; lost != nil {
		f := c.finding(event.Liveness, "was not watched to the end, because its agent was lost%s", because(lost.Reason))
		f.Detail = "agent " + lost.Host
		return []event.Finding{f}
	}
	if !c.died() {
		return nil
	}
	exit, at := c.life.exit, c.life.endedAt
	when := span(at.seconds) + " into the run"
	if c.faulted() && at.cycle > 0 {
		when += fmt.Sprintf(", after cycle %d", at.cycle)
	}
	who, why := "it", ""
	if c.instrument() && exit != nil && exit.Code != nil {
		who, why = "the load engine", lastMessage(exit.Tail)
	}
	f := c.since(c.finding(event.Liveness, "was not running at the end: %s %s %s%s", who, ending(exit), when, because(why)), at)
	if c.drifting() {
		f.Process = event.Parent
	}
	if exit == nil {
		return []event.Finding{f}
	}
	f.Output = exit.Tail
	if exit.Exhausted == "" {
		return []event.Finding{f}
	}
	return []event.Finding{f, c.since(c.finding(exit.Exhausted, "was stopped before it exhausted the machine%s", because(exit.Guard)), at)}
}

// lastMessage gives the last line that is no sample, where the engine says why it stopped.
func lastMessage(tail []string) string {
	for _, line := range slices.Backward(tail) {
		if !strings.HasPrefix(line, "{") {
			return line
		}
	}
	return ""
}

func ending(exit *event.Exited) string {
	switch {
	case exit == nil:
		return "was found gone"
	case exit.Guard != "":
		return "had to be stopped"
	case exit.Signal != "":
		return "was killed by signal " + exit.Signal
	case exit.Code != nil:
		return fmt.Sprintf("exited with status %d", *exit.Code)
	default:
		return "ended"
	}
}

// readable fails a living client whose figures are missing at either end.
func readable(c *client, v view) []event.Finding {
	if !c.concluded(v) || c.out() || c.drifting() && c.life.steady == 0 {
		return nil
	}
	var missing []string
	for _, r := range c.totals.resources() {
		if !c.readThroughout(r.track) {
			missing = append(missing, r.noun)
		}
	}
	var found []event.Finding
	if len(missing) > 0 {
		found = append(found, c.finding(event.Liveness, "was not measured: its %s could not be read at both ends of the run%s",
			list(missing), because(c.life.unread)))
	}
	if c.owesLatency() && !c.timedThroughout() {
		found = append(found, suspect(c.finding(event.Latency, "has no p99 latency at one end of the run, or at both, so that limit was not applied")))
	}
	// The drift gate has this limit by default, for loads that count no failures too.
	if c.plan.Limits.ErrorRate < 1 && !c.drifting() && c.progress.failed.readings < 2 {
		found = append(found, suspect(c.finding(event.Errors, "reports no count of failed calls, so errorRate was not applied")))
	}
	if c.spec.Metrics == nil {
		return found
	}
	for _, watched := range c.spec.Metrics.Watch {
		if t := c.gauges[watched]; t == nil || !c.readThroughout(t) {
			found = append(found, c.finding(event.Kind(watched), "was not measured: its metric %s could not be read at both ends of the run%s",
				watched, because(c.life.unread)))
		}
	}
	return found
}

// owesLatency reports whether a missing p99 is news. The drift gate has that limit
// by default, for loads that never report one too, but a CSV has a column for it.
func (c *client) owesLatency() bool {
	return c.plan.Limits.LatencyFactor > 0 && (!c.drifting() || c.imported() || c.latency.reported)
}

// timedThroughout allows for a steady load that reports its p99 seldom.
func (c *client) timedThroughout() bool {
	l, end := &c.latency, c.life.seen.seconds
	if len(l.opening) == 0 || len(l.closing) == 0 {
		return false
	}
	return !c.drifting() || end-l.end.Seconds <= max(end/4, unusual*l.end.Seconds/float64(l.count))
}

func (c *client) readThroughout(t *track) bool {
	if len(t.opening) == 0 || len(t.closing) == 0 {
		return false
	}
	// One steady reading may catch a process as it ends.
	return !c.drifting() || t.end.Seconds >= c.life.seen.seconds-2*c.plan.Schedule.SampleSeconds
}

// concluded reports whether evidence that is still missing will never come.
func (r *run) concluded(v view) bool { return r.decided && v == asRecorded }
