package judge

import (
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// churns reports whether the load was told to replace its server.
func (c *client) churns() bool {
	return c.spec.Activity["churn"] != "" ||
		slices.ContainsFunc(c.spec.Command, func(word string) bool { return strings.Contains(word, "churn") })
}

// childrenLive fails a client whose child died. A wrapper's helpers come and
// go too, so a child counts if it had stayed, or if it can only be the server.
func childrenLive(c *client, _ view) []event.Finding {
	if c.out() {
		return nil
	}
	fam := &c.family
	filled := slices.ContainsFunc(fam.lines, func(l *line) bool { return l.seen == fam.readings })
	var found []event.Finding
	for _, l := range fam.lines {
		server := !filled && (c.instrument() || c.imported() || fam.zombies && l.lifetimes == 1)
		stayed := l.stable() && l.steady >= 2 && l.seenAt.seconds-l.current.threads.course.Points()[0].Seconds >= 1 && l.original(c)
		// One reading may fall between two lifetimes, or catch a driver as it ends.
		grace := 0
		if l.lifetimes > 1 || c.churns() || c.finished() {
			grace = 1
		}
		var f event.Finding
		switch {
		case fam.readings-l.seen > grace && (server || stayed):
			f = c.since(c.finding(event.Liveness, "lost a child process, last seen %s", c.when(l.seenAt)), l.seenAt)
		case l.lifetimes == 2 && !c.churns() && l.steady >= c.life.steady-1 && l.steady > l.current.threads.count:
			f = c.since(c.finding(event.Liveness, "had a child process end and be replaced %s", c.when(l.replacedAt)), l.replacedAt)
			if !c.instrument() {
				f = suspect(f)
			}
		default:
			continue
		}
		f.Process, f.Detail = event.Child, l.name
		found = append(found, f)
	}
	return found
}

// original reports whether the line's process was there when the warm-up ended.
func (l *line) original(c *client) bool {
	parent := c.family.parent.threads.course.Points()
	return len(parent) > 0 && l.current.threads.course.Points()[0].X <= parent[min(1, len(parent)-1)].X
}

// lifetimes judges the children that are replaced as the run goes. A successor
// starts afresh, so growth is looked for within each lifetime.
func lifetimes(c *client, v view) []event.Finding {
	var found []event.Finding
	for _, l := range c.family.lines {
		switch {
		case l.steady == 0 || l.stable():
		case !c.unjudged(l):
			found = append(found, c.lifetimeGrowth(l)...)
		case c.concluded(v) && !c.serverUnjudged() && (c.churns() || l.current.memory.end.Y >= serverKB):
			f := c.finding(event.Liveness, "had %d child processes in turn, and none was read %d times, so they were not judged", l.lifetimes, lifetimeReadings)
			f.Process, f.Detail = event.Child, l.name
			found = append(found, suspect(f))
		}
	}
	if inferred := &c.family.inferred; inferred.lifetimes > 2 && c.plan.Schedule.Readings != 1 {
		found = append(found, c.lifetimeGrowth(inferred)...)
	}
	return found
}

// serverKB is more than a shell's helpers, such as sleep, ever hold.
const serverKB = 4096

// unjudged reports whether a place was filled for most of the run by processes
// that were all too short-lived to judge.
func (c *client) unjudged(l *line) bool {
	return !l.stable() && 2*l.steady > c.life.steady && l.tallies(c.run)[event.Memory].all.count == 0
}

// serverUnjudged reports whether a load that has a server left nothing of it to
// judge. Beside a child that can be judged, short-lived ones are its helpers,
// unless it is so small that it may be their wrapper.
func (c *client) serverUnjudged() bool {
	judged := func(l *line) bool {
		return l.current.memory.end.Y >= serverKB && (l.stable() || l.tallies(c.run)[event.Memory].all.count > 0)
	}
	return (c.instrument() || c.churns()) && slices.ContainsFunc(c.family.lines, c.unjudged) && !slices.ContainsFunc(c.family.lines, judged)
}

func (c *client) lifetimeGrowth(l *line) []event.Finding {
	tallies := l.tallies(c.run)
	var found []event.Finding
	for _, r := range l.current.resourcesAs(event.Child) {
		t := tallies[r.kind]
		// One lifetime in several can be unlucky. A leak shows in most.
		if r.class == jvmSurvived || 2*t.grown.count <= t.all.count {
			continue
		}
		before, after := t.grown.means()
		g := growth{client: c, resource: r, ends: ends{before: before, after: after}}
		g.fit = trend.Fit{Rate: t.rate / float64(t.grown.count), Low: t.slowest, High: t.fastest}
		f := c.finding(r.kind, "%s grew past the limit in %d of %s, typically from %s to %s",
			r.subject(), t.grown.count, plural(t.all.count, "lifetime", "lifetimes"), r.value(before), r.value(after))
		f.Shape, f.Process = event.ShapeSustained, event.Child
		f.Message += ", a steady leak of " + g.pace(&f, "")
		g.addDetail(&f, nil)
		found = append(found, g.excuse(f))
	}
	return found
}
