package eventlog

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// format is a kind of recording that can be imported.
type format struct {
	origin          event.Origin
	name, extension string
	columns         []string
	// events reads the recording twice: for the plan, and then for the rest. So a
	// bad file yields no events, and a long one takes no more memory than a short one.
	events func(f format, path string, out *stream) error
}

var formats = []format{
	{event.AceMQ, "an AceMQ .tsv", ".tsv", aceMQColumns, importAceMQ},
	{event.CMCP, "a cMCP .csv", ".csv", cMCPColumns, importCMCP},
}

// OriginOf tells whose recording a file is, by its header and not its name. It
// gives "" for anything else, which Read will take or refuse as an event log.
func OriginOf(path string) (event.Origin, error) {
	f, err := formatOf(path)
	return f.origin, err
}

func formatOf(path string) (format, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return format{}, err
	case info.IsDir():
		return format{}, fmt.Errorf("%s is a folder: name an .events.jsonl, .tsv or .csv file", path)
	case strings.EqualFold(filepath.Ext(path), closesExtension):
		return format{}, fmt.Errorf("%s has only the counts of connections: name the .tsv beside it", path)
	}
	named := slices.IndexFunc(formats, func(f format) bool { return strings.EqualFold(filepath.Ext(path), f.extension) })
	if named < 0 && (!info.Mode().IsRegular() || info.Size() > MaxRecording) {
		return format{}, nil // A pipe can be read only once, and a log may have any size.
	}
	s, err := openSheet(path)
	if err != nil {
		return format{}, err
	}
	defer s.close()
	if f, found := s.findHeader(formats...); found || named < 0 {
		return f, nil
	}
	if s.err != nil {
		return format{}, s.err
	}
	f := formats[named]
	return format{}, fmt.Errorf("%s has no header: %s is UTF-8 text, or UTF-16 with a byte-order mark, and begins with the columns %s",
		path, f.name, strings.Join(f.columns, ", "))
}

// Import hands a function the events that a run would have logged for an AceMQ
// or cMCP recording. The first is a copy of base, with all that the recording
// tells laid over it. A file with an error in it yields no events.
func Import(path string, base *event.Plan, each func(event.Event) error) error {
	f, err := formatOf(path)
	if err != nil {
		return err
	}
	if f.origin == "" {
		return fmt.Errorf("%s has the header of no recording that can be imported", path)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	out := &stream{plan: *base, input: absolute, each: each}
	out.plan.Imported = f.origin
	if err := f.events(f, path, out); err != nil {
		return err
	}
	return out.err
}

const stampLayout = "20060102-150405"

var stampInName = regexp.MustCompile(`\d{8}-\d{6}`)

// stampOf gives the start of the run, where the file's name has it.
func stampOf(path string) (time.Time, bool) {
	start, err := time.Parse(stampLayout, stampInName.FindString(filepath.Base(path)))
	return start, err == nil
}

// stream numbers the events of an import. It falls silent after the first error of each.
type stream struct {
	plan event.Plan
	// input is the recording's absolute path.
	input string
	start time.Time
	seq   uint64
	each  func(event.Event) error
	err   error
}

// begin sends the plan. start is the moment that elapsed times count from.
func (s *stream) begin(start time.Time) {
	s.start = start.UTC()
	stamp, named := stampOf(s.input)
	if !named {
		stamp = s.start
	}
	s.plan.Stamp = stamp.Format(stampLayout)
	s.send(0, s.plan.Public())
}

func (s *stream) send(elapsed float64, payload event.Payload) {
	if s.err != nil {
		return
	}
	s.seq++
	s.err = s.each(event.Event{
		V: event.Version, Seq: s.seq, Run: s.plan.Stamp, At: s.start.Add(event.Duration(elapsed)), Elapsed: elapsed,
		Type: payload.Type(), Source: event.Importer.On(""), Data: payload,
	})
}

// ask sends the command that a round of readings answers.
func (s *stream) ask(elapsed float64, phase event.PhaseName, cycle int) event.Answer {
	s.send(elapsed, &event.Read{Phase: phase, Cycle: cycle})
	return event.Answer{To: s.seq}
}

// held turns a process's three figures into a Usage. A live process has none of
// them at 0, so that too is a figure that was not read.
func held(rssKB, descriptors, threads int64) event.Usage {
	figures := &[...]int64{rssKB, descriptors, threads} // One allocation for the three.
	read := func(i int) *int64 {
		if figures[i] < 1 {
			return nil
		}
		return &figures[i]
	}
	return event.Usage{RSSKB: read(0), Descriptors: read(1), Threads: read(2)}
}

func whole(u event.Usage) bool { return u.RSSKB != nil && u.Descriptors != nil && u.Threads != nil }

// ifRead gives a figure, unless it is the mark of one that was not read.
func ifRead[N int | int64](n N) *N {
	if n == unread {
		return nil
	}
	return &n
}

const notRecorded = "the recording has no figure for it"

// interval is the mean of n intervals that took so many seconds, to the hundredth.
func interval(seconds int64, n int) float64 {
	if n <= 0 {
		return 0
	}
	return float64(seconds*100/int64(n)) / 100
}
