package reporter

import (
	"io"
	"slices"
	"strconv"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/web"
)

const (
	// maxCounts bounds the counts in the JSON report. The .closes file has them all.
	maxCounts = 100_000
	// maxMarks is more faults than a chart has pixels for.
	maxMarks = 1024
	// maxRefusals bounds the different errors that are quoted.
	maxRefusals = 5
)

// closes gathers what the faults did, cycle by cycle.
type closes struct {
	spool *spool
	line  []byte
	// open is the latest cycle, to which other hosts may still add.
	open *cycleClose
	last cycleClose

	cycles     int
	afterClose extent
	counts     []int32
	// marks has every markEvery-th fault.
	marks     []web.Fault
	markEvery int

	mostSpared      int
	unmatchedCycles int
	refusedCycles   int
	refusals        []string
}

type cycleClose struct {
	cycle              int
	remaining, spared  int
	uncounted          bool
	unmatched, refused bool
}

func (c *closes) add(p *event.Close, now float64) {
	if c.open == nil || c.open.cycle != p.Cycle {
		if c.cycles > 0 && p.Cycle > 0 && p.Cycle <= c.last.cycle {
			// A host's answer came after the run had moved on.
			return
		}
		c.flush()
		c.last = cycleClose{cycle: p.Cycle}
		c.open = &c.last
		c.mark(p, now)
		c.cycles++
	}
	if p.Remaining != nil {
		c.open.remaining += *p.Remaining
	}
	c.open.uncounted = c.open.uncounted || p.Remaining == nil
	c.open.spared += p.Spared
	c.open.unmatched = c.open.unmatched || p.Unmatched
	c.open.refused = c.open.refused || len(p.Errors) > 0
	for _, message := range p.Errors {
		if len(c.refusals) < maxRefusals && !slices.Contains(c.refusals, message) {
			c.refusals = append(c.refusals, message)
		}
	}
}

func (c *closes) mark(p *event.Close, now float64) {
	c.markEvery = max(c.markEvery, 1)
	if c.cycles%c.markEvery != 0 {
		return
	}
	if len(c.marks) == maxMarks {
		for i := range maxMarks / 2 {
			c.marks[i] = c.marks[2*i]
		}
		c.marks, c.markEvery = c.marks[:maxMarks/2], 2*c.markEvery
	}
	c.marks = append(c.marks, web.Fault{At: rounded(now), Cycle: p.Cycle, Kind: p.Fault})
}

// flush ends the open cycle.
func (c *closes) flush() {
	if c.open == nil {
		return
	}
	count := unread
	// A sum that lacks a host would look like a dip.
	if !c.open.uncounted {
		count = c.open.remaining
		c.afterClose.add(count)
	}
	if len(c.counts) < maxCounts {
		c.counts = append(c.counts, int32(count))
	}
	if c.spool != nil {
		c.line = append(strconv.AppendInt(c.line[:0], int64(count), 10), '\n')
		c.spool.write(c.line)
	}
	c.mostSpared = max(c.mostSpared, c.open.spared)
	if c.open.unmatched {
		c.unmatchedCycles++
	}
	if c.open.refused {
		c.refusedCycles++
	}
	c.open = nil
}

func (r *report) writeCloses(w io.Writer) error { return r.closes.spool.copyTo(w, "") }
