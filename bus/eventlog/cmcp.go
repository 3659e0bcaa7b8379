package eventlog

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

var cMCPColumns = []string{
	"elapsed_s", "parent_rss_kb", "parent_fd", "parent_threads", "child_rss_kb", "child_fd", "child_threads", "calls", "p50_us", "p99_us",
}

// The recording has no process ids, so these stand in for them.
const (
	parentPID = 1
	childPID  = 2
)

func importCMCP(f format, path string, out *stream) error {
	name := cmp.Or(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "client")
	var first, last int64
	var rows int
	err := readWindows(f, path, name, func(elapsed int64, _ event.ClientReading) error {
		if rows++; rows == 1 {
			first = elapsed
		}
		last = elapsed
		return nil
	})
	if err != nil {
		return err
	}
	start, named := stampOf(path)
	if !named {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		start = info.ModTime().Truncate(time.Second).Add(-event.Duration(float64(last)))
	}

	plan := &out.plan
	plan.Clients = []event.Client{{Name: name, Samples: true}}
	plan.Faults = event.Faults{}
	plan.Files.CSV = out.input
	plan.Schedule = event.Schedule{
		WarmupSeconds: plan.Schedule.WarmupSeconds, Readings: plan.Schedule.Readings,
		DurationSeconds: float64(last), SampleSeconds: interval(last-first, rows-1),
	}
	out.begin(start)
	out.send(0, &event.Phase{Name: event.PhaseSteady})
	err = readWindows(f, path, name, func(elapsed int64, reading event.ClientReading) error {
		answer := out.ask(float64(elapsed), event.PhaseSteady, 0)
		out.send(float64(elapsed), &event.Reading{Answer: answer, Phase: event.PhaseSteady, Clients: []event.ClientReading{reading}})
		return out.err
	})
	if err == nil {
		out.send(float64(last), &event.Decide{})
	}
	return err
}

// readWindows turns each row into a reading, whose counter is the sum of the calls so far.
func readWindows(f format, path, name string, each func(elapsed int64, reading event.ClientReading) error) error {
	var elapsed, published, samples int64
	return f.rows(path, func(s *sheet) error {
		elapsed = s.seconds("elapsed_s", elapsed)
		reading := treeReading(s)
		calls, p50, p99 := s.figure("calls"), s.figure("p50_us"), s.figure("p99_us")
		if calls != unread {
			samples++
			if published += calls; published > maxFigure {
				s.failf("the calls add up to more than %d", maxFigure)
			}
			reading.Published = new(published)
		}
		// A window without calls has no latency, though the driver prints 0.
		if calls != 0 && p99 > 0 {
			reading.P99Ms = new(float64(p99) / 1000)
			if p50 != unread {
				reading.P50Ms = new(float64(p50) / 1000)
			}
		}
		if s.err != nil {
			return s.err
		}
		reading.Client, reading.Samples = name, samples
		return each(elapsed, reading)
	})
}

func treeReading(s *sheet) event.ClientReading {
	parent, parentLives := process(s, parentPID, "parent_rss_kb", "parent_fd", "parent_threads")
	child, childLives := process(s, childPID, "child_rss_kb", "child_fd", "child_threads")
	if !parentLives {
		return event.ClientReading{Gone: true}
	}
	reading := event.ClientReading{Usage: parent.Usage, Processes: 1}
	if childLives {
		reading.Processes, reading.Tree = 2, []event.Process{parent, child}
		reading.Usage = event.Usage{
			RSSKB:       sum(parent.RSSKB, child.RSSKB),
			Descriptors: sum(parent.Descriptors, child.Descriptors),
			Threads:     sum(parent.Threads, child.Threads),
		}
	}
	if !whole(reading.Usage) {
		reading.Unread = notRecorded
	}
	return reading
}

// process reads one process's columns. It is dead, or a zombie, without memory and descriptors.
func process(s *sheet, pid int, rssColumn, descriptorsColumn, threadsColumn string) (p event.Process, lives bool) {
	rssKB, descriptors, threads := s.figure(rssColumn), s.figure(descriptorsColumn), s.figure(threadsColumn)
	return event.Process{PID: pid, Usage: held(rssKB, descriptors, threads)}, rssKB != 0 || descriptors > 0
}

func sum(a, b *int64) *int64 {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}
