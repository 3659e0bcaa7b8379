package eventlog

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// MaxLine is the length of the longest line that a log may have.
const MaxLine = 32 << 20

// maxBallast is untouched memory that Read holds while it reads a long log. The
// events are short-lived and the folds small, so the collector would otherwise
// run every few milliseconds. Unlike a higher GOGC it is not global, and does
// not multiply a heap that is large already.
const maxBallast = 16 << 20

// pollInterval is how often Follow looks at a log that has nothing new.
const pollInterval = 50 * time.Millisecond

// Read hands each event of a log to a function, in order, and returns that
// function's first error as it is. The function may keep the events.
//
// The first event is the plan. Unknown types are skipped, and a torn last line
// is the end of the log. Damage before it, a gap in the sequence and a newer
// format are each a *LineError.
func Read(path string, each func(event.Event) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil {
		defer runtime.KeepAlive(make([]byte, min(info.Size()/8, maxBallast)))
	}
	ctx := context.Background()
	return read(ctx, path, decodeBlocks(ctx, text(file), blockLines), each)
}

// Follow is Read for a log that is still being written. It passes on the events
// after afterSeq, and returns after the end event or with the context's cause.
func Follow(ctx context.Context, path string, afterSeq uint64, each func(event.Event) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	ended := errors.New("the run has ended")
	// A block of one line, as the next may be long in coming.
	err = read(ctx, path, decodeBlocks(ctx, text(growing{ctx, file}), 1), func(e event.Event) error {
		if e.Seq > afterSeq {
			if err := each(e); err != nil {
				return err
			}
		}
		if _, end := e.Data.(*event.End); end && e.Source == event.Conductor.On("") {
			return ended
		}
		return nil
	})
	if errors.Is(err, ended) {
		return nil
	}
	return err
}

// growing is a file that has no end: reading it waits for more.
type growing struct {
	ctx  context.Context
	file io.Reader
}

func (g growing) Read(p []byte) (int, error) {
	for {
		if n, err := g.file.Read(p); !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-g.ctx.Done():
			return 0, context.Cause(g.ctx)
		case <-time.After(pollInterval):
		}
	}
}

func read(ctx context.Context, path string, blocks iter.Seq[*block], each func(event.Event) error) error {
	log := sequence{path: path}
	for b := range blocks {
		if ctx.Err() != nil {
			break
		}
		for i := range b.lines {
			known, err := log.admit(&b.lines[i])
			if known {
				err = each(b.lines[i].event)
			}
			if err != nil {
				return err
			}
		}
		if errors.Is(b.err, bufio.ErrTooLong) {
			return &LineError{path, log.line + 1, tooLong(MaxLine)}
		} else if b.err != nil {
			return b.err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return log.finish()
}

// sequence checks that a file's lines are one run's events, with none missing.
type sequence struct {
	path string
	line int
	seq  uint64
	run  string
	// torn is a line that lacks its end. It is damage if anything follows it.
	torn error
}

// admit reports whether the line holds an event for the reader.
func (s *sequence) admit(line *decoded) (bool, error) {
	s.line++
	switch {
	case line.blank:
		return false, nil
	case s.torn != nil:
		return false, s.torn
	case line.torn:
		s.torn = s.damaged(line.err)
		return false, nil
	case line.err != nil:
		return false, s.damaged(line.err)
	}
	e := &line.event
	if err := s.check(e); err != nil {
		return false, &LineError{s.path, s.line, err}
	}
	s.seq, s.run = e.Seq, e.Run
	_, unknown := e.Data.(*event.Unknown)
	return !unknown, nil
}

func (s *sequence) check(e *event.Event) error {
	plan, isPlan := e.Data.(*event.Plan)
	switch {
	case s.seq == 0 && !isPlan:
		return fmt.Errorf("a log begins with the run's plan, and this one with a %.40q event: its first lines are missing", e.Type)
	case s.seq > 0 && e.Run != s.run:
		return fmt.Errorf("this event is of run %.60q and those before it of %.60q: keep each run in a file of its own", e.Run, s.run)
	case e.Seq == 0:
		return errors.New(`the event has no "seq"`)
	case e.Seq > s.seq+1:
		return fmt.Errorf("a gap in seq, which is %d where %d is due: events are missing or out of order", e.Seq, s.seq+1)
	case e.Seq <= s.seq:
		return fmt.Errorf("seq is %d where %d is due: events are repeated or out of order", e.Seq, s.seq+1)
	case math.Abs(e.Elapsed) > maxSeconds:
		return fmt.Errorf("elapsed is %g seconds, which no run lasts", e.Elapsed)
	case s.seq == 0:
		return checkClients(plan)
	}
	return nil
}

// checkClients holds the plan to what every fold assumes: that a name is one client.
func checkClients(plan *event.Plan) error {
	named := make(map[string]bool, len(plan.Clients))
	for i, client := range plan.Clients {
		if client.Name == "" || named[client.Name] {
			return fmt.Errorf("client %d of the plan has no name of its own: %.40q", i+1, client.Name)
		}
		named[client.Name] = true
	}
	return nil
}

func (s *sequence) damaged(err error) error {
	switch _, newer := errors.AsType[event.NewerError](err); {
	case newer:
	case s.seq == 0:
		err = fmt.Errorf("not the first line of an event log, an AceMQ .tsv or a cMCP .csv: %w", err)
	default:
		err = fmt.Errorf("damaged event (the lines before it can be replayed alone): %w", err)
	}
	return &LineError{s.path, s.line, err}
}

func (s *sequence) finish() error {
	switch {
	case s.seq > 0:
		return nil
	case s.torn != nil:
		return s.torn
	default:
		return fmt.Errorf("%s is empty: it has no events", s.path)
	}
}
