package judge

import (
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// jvm is what a Java process really holds. Its resident memory rises until
// the heap has been filled once, whether or not anything leaks.
type jvm struct {
	// held is the memory outside the heap plus what survives collections.
	held track
	// survived starts at the first collection, because until then it is 0
	// however much is live.
	survived track
	// outside is the last known memory outside the heap.
	outside int64
	// collections is their number.
	collections int64
	// first, previous and latest are what survived three of them, at the run's progress then.
	first, previous, latest trend.Point
}

func (j *jvm) add(r *event.ClientReading, s *slot) {
	if r.JVM == nil || r.RSSKB == nil {
		return
	}
	j.hold(*r.RSSKB, r.JVM, s)
	if n := r.JVM.Collections + r.JVM.FullCollections; n != j.collections {
		j.collected(n, trend.Point{X: s.point.X, Y: float64(r.JVM.SurvivedKB)})
	}
	if j.collections > 0 {
		j.survived.addLate(float64(r.JVM.SurvivedKB), s)
	}
}

func (j *jvm) collected(n int64, live trend.Point) {
	switch {
	case j.collections == 0 || live.X == j.first.X:
		j.first, j.previous = live, live
	case live.X > j.latest.X:
		j.previous = j.latest
	}
	j.collections, j.latest = n, live
}

// sifted reports whether a collection has looked at the heap in the second half of the run.
func (j *jvm) sifted() bool { return 2*j.latest.X > j.held.last.X }

// stillGaining reports a live heap that has grown much, and kept half its pace up
// to the latest collection. Where collections are frequent, the trend says that better.
func (j *jvm) stillGaining() bool {
	gain, span := j.latest.Y-j.first.Y, j.latest.X-j.first.X
	lastGain, lastSpan := j.latest.Y-j.previous.Y, j.latest.X-j.previous.X
	seldom := j.previous != j.first && 20*lastSpan >= j.held.last.X
	return seldom && gain >= max(survivedJump, j.first.Y/2) && 2*lastGain*span >= gain*lastSpan
}

func (j *jvm) hold(residentKB int64, heap *event.JVM, s *slot) {
	switch {
	case heap.HeapResidentKB != nil:
		j.outside = max(0, residentKB-*heap.HeapResidentKB)
	case j.outside == 0:
		j.outside = max(0, residentKB-heap.EdenKB-heap.SurvivedKB)
	}
	j.held.add(float64(j.outside+heap.SurvivedKB), s)
}

// replace puts the JVM's own figures in the place of resident memory, if they
// were read from the baseline to the end.
func (j *jvm) replace(resources []resource) []resource {
	i := slices.IndexFunc(resources, resource.isMemory)
	held, survived := resources[i], resources[i]
	resident := held.track
	if len(j.held.opening) == 0 || len(j.held.closing) == 0 && len(resident.closing) > 0 {
		return resources
	}
	held.noun, held.track, held.class, held.resident = "live heap and native memory", &j.held, jvmHeld, resident
	survived.noun, survived.track, survived.class = "live heap", &j.survived, jvmSurvived
	return slices.Replace(resources, i, i+1, held, survived)
}

// uncollected reports a JVM whose collections are too few to clear it: the live
// heap was growing when last seen, or the process is past its allowance with a
// heap that nothing has sifted lately. Garbage and a leak then look the same.
func uncollected(c *client, v view) []event.Finding {
	j := &c.jvm
	resident := c.totals.memoryHeld()
	e, read := resident.track.ends(c.run, v)
	if !read || v != asRecorded || j.held.count == 0 {
		return nil
	}
	g := growth{client: c, resource: resident, ends: e}
	if c.plan.Gate != event.Allowances && j.stillGaining() {
		f := c.finding(event.Memory, "live heap grew from %s to %s, and was still growing at the last collection: "+
			"run longer, or with a smaller -Xmn", size(j.first.Y), size(j.latest.Y))
		return []event.Finding{g.excuse(suspect(f))}
	}
	limit, words, _ := resident.allowance(c.run, e.before)
	if j.sifted() || e.after <= limit {
		return nil
	}
	f := c.finding(event.Memory, "resident memory grew %s, %s, and with no collection in the second half of the run nothing shows "+
		"whether its heap holds garbage or a leak: run longer, or with a smaller -Xmn", g.levels(), words)
	return []event.Finding{g.excuse(suspect(f))}
}
