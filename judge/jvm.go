package judge

import (
	"slices"

	"github.com/soakctl/soakctl/bus/event"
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
	// collections is their number, and collectedAt the run's progress at the latest.
	collections int64
	collectedAt float64
}

func (j *jvm) add(r *event.ClientReading, s *slot) {
	if r.JVM == nil || r.RSSKB == nil {
		return
	}
	j.hold(*r.RSSKB, r.JVM, s)
	if n := r.JVM.Collections + r.JVM.FullCollections; n != j.collections {
		j.collections, j.collectedAt = n, s.point.X
	}
	if j.collections > 0 {
		j.survived.addLate(float64(r.JVM.SurvivedKB), s)
	}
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

// uncollected reports a JVM that is past its allowance with a heap that no
// collection has sifted lately. Garbage and a leak then look the same.
func uncollected(c *client, v view) []event.Finding {
	j := &c.jvm
	resident := c.totals.memoryHeld()
	e, read := resident.track.ends(c.run, v)
	if !read || v != asRecorded || j.held.count == 0 || 2*j.collectedAt > j.held.last.X {
		return nil
	}
	limit, words, _ := resident.allowance(c.run, e.before)
	if e.after <= limit {
		return nil
	}
	g := growth{client: c, resource: resident, ends: e}
	f := c.finding(event.Memory, "resident memory grew %s, %s, and with no collection in the second half of the run nothing shows "+
		"whether its heap holds garbage or a leak: run longer, or with a smaller -Xmn", g.levels(), words)
	return []event.Finding{g.excuse(suspect(f))}
}
