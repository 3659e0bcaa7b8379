// Package jvm reads a HotSpot JVM's heap from outside, from the counters that
// jstat reads. It reads and writes no events.
package jvm

import (
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler/proc"
)

// maxPerfData is the most that HotSpot lets its counters take.
const maxPerfData = 2 << 20

// Read gives the heap of the JVM whose counters are at path, which
// proc.ID.PerfData finds. It knows G1, Serial, Parallel and CMS.
func Read(id proc.ID, path string) (*event.JVM, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, 0, maxPerfData))
	if err != nil {
		return nil, err
	}
	c, err := parse(data)
	if err != nil {
		return nil, err
	}
	if _, ok := c["generation.0.space.1.used"]; !ok {
		return nil, errors.New("the collector has no survivor space, so its counters do not tell survivors from garbage")
	}
	heap := &event.JVM{
		PID:         id.PID,
		EdenKB:      c["generation.0.space.0.used"] / 1024,
		SurvivedKB:  (c["generation.0.space.1.used"] + c["generation.0.space.2.used"] + c["generation.1.space.0.used"]) / 1024,
		Collections: c["collector.0.invocations"],
		// The third collector counts the pauses of concurrent cycles, two to a cycle.
		FullCollections: c["collector.1.invocations"] + c["collector.2.invocations"]/2,
	}
	if mappings, err := id.Mappings(); err == nil {
		heap.HeapResidentKB = residentIn(withoutOverlaps(mappings), c.reserved())
	}
	return heap, nil
}

// reserved is the size of the heap's address range.
func (c counters) reserved() uint64 {
	// G1 pads its figures by a few bytes.
	const alignment = 1 << 16
	young, old := c["generation.0.maxCapacity"], c["generation.1.maxCapacity"]
	// G1 never uses the first survivor space, and lets either generation fill the heap.
	if c["generation.0.space.1.maxCapacity"] < alignment {
		young = 0
	}
	return uint64(young+old) / alignment * alignment
}

// withoutOverlaps prefers the later of two mappings that overlap. The list is no
// snapshot, so one that merges with its neighbour meanwhile is listed over it.
func withoutOverlaps(mappings []proc.Mapping) []proc.Mapping {
	var kept []proc.Mapping
	for _, m := range mappings {
		for len(kept) > 0 && kept[len(kept)-1].From >= m.From {
			kept = kept[:len(kept)-1]
		}
		if last := len(kept) - 1; last >= 0 {
			kept[last].To = min(kept[last].To, m.From)
		}
		kept = append(kept, m)
	}
	return kept
}

// residentIn finds the heap, which the counters do not place: it is the lowest
// gapless run of anonymous mappings that has exactly its size and begins with
// memory in use. Objects from the class archive may be mapped into it.
func residentIn(mappings []proc.Mapping, size uint64) *int64 {
	for i, first := range mappings {
		if first.RSSKB == 0 {
			continue
		}
		var resident int64
		end := first.From
		for _, m := range mappings[i:] {
			if m.From != end || m.To-first.From > size || m.Path != "" && !strings.HasSuffix(m.Path, ".jsa") {
				break
			}
			end, resident = m.To, resident+m.RSSKB
			if end-first.From == size {
				return &resident
			}
		}
	}
	return nil
}
