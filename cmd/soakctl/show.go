package main

import (
	"errors"
	"os"
	"strings"
	"sync"
	"unicode"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter"
	"github.com/soakctl/soakctl/reporter/live"
)

// show puts a run before the user as it goes, and keeps what its summary needs.
type show struct {
	// mu lets close come while the run's last events are still arriving.
	mu     sync.Mutex
	live   *live.View
	closed bool

	fold    *reporter.Fold
	written []string
}

func newShow(c *cli.Context, progress bool) *show {
	s := &show{fold: reporter.New(event.Files{})}
	if progress {
		s.live = live.New(prose(c))
	}
	return s
}

func (s *show) add(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if s.live != nil {
		s.live.Add(e)
	}
	s.fold.Add(e)
	switch data := e.Data.(type) {
	case *event.Plan:
		s.written = append(s.written, data.Files.Log)
	case *event.Reported:
		s.written = append(data.Files, s.written...)
	}
}

func (s *show) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.live != nil {
		s.live.Close()
	}
}

// printResult prints the summary, the JSON report if it was asked for, and GitHub's job summary.
func printResult(c *cli.Context, fold *reporter.Fold, verdict *event.Verdict, written []string) error {
	err := printSummary(c, fold, verdict, written)
	if c.Bool(jsonFlag.Name) {
		err = errors.Join(err, fold.WriteJSON(os.Stdout, verdict))
	}
	return errors.Join(err, fold.AppendJobSummary(os.Getenv("GITHUB_STEP_SUMMARY"), verdict))
}

func printSummary(c *cli.Context, fold *reporter.Fold, verdict *event.Verdict, written []string) error {
	out := prose(c)
	width, _, err := term.GetSize(int(out.Fd()))
	colour := err == nil && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return fold.WriteSummary(out, verdict, reporter.Terminal{Colour: colour, Width: max(width, 0), Files: written})
}

// prose is where text for people goes: stdout, unless that is for JSON.
func prose(c *cli.Context) *os.File {
	if c.Bool(jsonFlag.Name) {
		return os.Stderr
	}
	return os.Stdout
}

// printable keeps a client's output, quoted in an error, from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
