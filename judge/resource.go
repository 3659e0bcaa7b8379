package judge

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/trend"
)

// resource is a track together with how it is judged and spoken of.
type resource struct {
	kind  event.Kind
	noun  string
	track *track
	class class
	// role and process are set for one process of a tree.
	role    event.Role
	process string
	// resident is a JVM's resident memory, which its allowance is a share of.
	resident *track
}

// class marks the resources that are not read straight from the process tables.
type class uint8

const (
	plain class = iota
	gauge
	// jvmHeld is a JVM's memory outside the heap plus what survives in it.
	jvmHeld
	// jvmSurvived is the part that survives collections, alone.
	jvmSurvived
)

// resources lists what the whole tree holds, in the order of the reports.
func (c *client) resources() []resource {
	all := c.jvm.replace(c.totals.resources())
	all = append(all, resource{kind: event.Processes, noun: "processes", track: &c.processes})
	for _, name := range slices.Sorted(maps.Keys(c.gauges)) {
		all = append(all, resource{kind: event.Kind(name), noun: name, track: c.gauges[name], class: gauge})
	}
	return all
}

func (r resource) isMemory() bool { return r.kind == event.Memory && r.class != gauge }

// allowance gives the highest final value that passes, and that limit in words.
// It reports false for a resource that is judged by its trend alone.
func (r resource) allowance(run *run, before float64) (limit float64, words string, ok bool) {
	limits := run.plan.Limits
	var slack int
	switch {
	case r.class == gauge || r.class == jvmSurvived:
		return 0, "", false
	case r.class == jvmHeld:
		resident, _ := r.resident.ends(run, asRecorded)
		room := (limits.MemoryFactor - 1) * max(before, resident.before)
		return before + room, fmt.Sprintf("more than the %s allowed", size(room)), true
	case r.kind == event.Memory:
		return before * limits.MemoryFactor, fmt.Sprintf("more than %gx the baseline", limits.MemoryFactor), true
	case r.kind == event.Descriptors:
		slack = limits.Descriptors
	case r.kind == event.Threads:
		slack = limits.Threads
	default:
		slack = limits.Processes
	}
	if slack == 0 {
		return before, "and no growth is allowed", true
	}
	return before + float64(slack), fmt.Sprintf("more than the %d allowed", slack), true
}

// The least growth in the second half of a run that counts, as a share of the
// baseline and in kB. Allocators, and a JVM's compiler above all, creep by less.
const (
	memoryShare, memoryKB     = 0.025, 512
	jvmShare                  = 0.15
	survivedShare, survivedKB = 0.1, 2048
	gaugeShare, gaugeBytes    = 0.05, 128 << 10
	// largestCount separates gauges that count things from those that count bytes.
	largestCount = 100_000
	// warmRecoveries is how long runtimes commonly take to level off. A shorter
	// run must show more growth in memory to tell it from that.
	warmRecoveries = 120
)

// scale says what growth is material for the resource.
func (r resource) scale(c *client, before float64) trend.Scale {
	brief := 1.0
	if c.faulted() {
		brief = math.Sqrt(max(1, warmRecoveries/float64(max(1, c.recoveries()))))
	}
	switch {
	case r.class == jvmSurvived:
		return trend.Scale{Material: brief * max(survivedShare*before, survivedKB)}
	case r.class == jvmHeld:
		return trend.Scale{Material: brief * jvmShare * before}
	case r.isMemory():
		return trend.Scale{Material: brief * max(memoryShare*before, memoryKB)}
	case r.class == gauge && (r.track.fractional || math.Abs(before) > largestCount || r.track.peak-before > largestCount):
		material := gaugeShare * max(math.Abs(before), math.Abs(r.track.peak)/10)
		if strings.Contains(strings.ToLower(r.noun), "bytes") {
			material = max(material, gaugeBytes)
		}
		return trend.Scale{Material: brief * material}
	default:
		return trend.Counted
	}
}

// value shows a level of the resource.
func (r resource) value(v float64) string {
	if r.isMemory() {
		return size(v)
	}
	return number(v)
}

// subject names the resource after its client, as in "worker child process
// threads". The process's own name is left to the finding's detail, because
// "java" or "ruby" may be another client's name too.
func (r resource) subject() string {
	if r.role == "" {
		return r.noun
	}
	return string(r.role) + " process " + r.noun
}

// gauges are the figures that a load reports of itself.
type gauges map[string]*track

const (
	maxGauges = 256
	// hugeGauge keeps sums and squares of gauges finite.
	hugeGauge = 1e100
)

func (g *gauges) add(values map[string]float64, s *slot) {
	fresh := false
	for name, value := range values {
		if t := (*g)[name]; t == nil {
			fresh = true
		} else if math.Abs(value) < hugeGauge {
			t.addLate(value, s)
		}
	}
	if !fresh || len(*g) >= maxGauges {
		return
	}
	if *g == nil {
		*g = gauges{}
	}
	// In order, so that the same gauges are kept in every replay.
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if value := values[name]; (*g)[name] == nil && len(*g) < maxGauges && math.Abs(value) < hugeGauge {
			(*g)[name] = &track{}
			(*g)[name].addLate(value, s)
		}
	}
}

// addLate is add for a figure that may first appear after the baseline. Its
// first value then stands for the baseline.
func (t *track) addLate(value float64, s *slot) {
	if s.place == inCourse && len(t.opening) == 0 {
		first := *s
		first.place = inBaseline
		s = &first
	}
	t.add(value, s)
}
