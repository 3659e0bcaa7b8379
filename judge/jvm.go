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
}

func (j *jvm) add(r *event.ClientReading, s *slot) {
	if r.JVM == nil || r.RSSKB == nil {
		return
	}
	j.hold(*r.RSSKB, r.JVM, s)
	if r.JVM.Collections+r.JVM.FullCollections > 0 {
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
