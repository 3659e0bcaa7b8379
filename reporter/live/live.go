// Package live shows a run as it goes: redrawn in place on a terminal, and as
// plain lines on a pipe.
//
// It reads plan, phase, started, exited, reading, fault, close, recovery,
// overdue, notice, restart, lost, abort and end events, and writes none.
package live

import (
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// frame is the time between two writes.
	frame = 200 * time.Millisecond
	// patience is how long Close waits for an output that takes nothing.
	patience = time.Second
)

// display turns the state of a run into what is to be written next.
type display interface {
	// observe sees an event after the state has, and may add to its news.
	observe(s *state, e event.Event)
	// render takes the state's news. The last call leaves the output ready for other text.
	render(s *state, last bool) string
}

// View shows the events that it is given. Its methods are safe for concurrent
// use, and Add never waits for the output.
type View struct {
	mu      sync.Mutex
	state   state
	display display

	closing   chan struct{}
	closeOnce sync.Once
	closed    chan struct{}
}

// New starts a view on out, which may be a terminal or anything else.
func New(out io.Writer) *View {
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return start(out, &screen{size: func() (int, int) {
			width, height, _ := term.GetSize(int(file.Fd()))
			return width, height
		}})
	}
	return start(out, &lines{})
}

func start(out io.Writer, d display) *View {
	v := &View{display: d, closing: make(chan struct{}), closed: make(chan struct{})}
	go v.draw(out)
	return v
}

// Add folds in the next event.
func (v *View) Add(e event.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.state.add(e)
	v.display.observe(&v.state, e)
}

// Close writes what is still to be said, and clears the redrawn part of a
// terminal for the summary. It gives up on a stuck output after a second.
func (v *View) Close() {
	v.closeOnce.Do(func() { close(v.closing) })
	select {
	case <-v.closed:
	case <-time.After(patience):
	}
}

func (v *View) draw(out io.Writer) {
	defer close(v.closed)
	ticker := time.NewTicker(frame)
	defer ticker.Stop()
	for last := false; !last; {
		select {
		case <-ticker.C:
		case <-v.closing:
			last = true
		}
		v.mu.Lock()
		text := v.display.render(&v.state, last)
		v.mu.Unlock()
		if text == "" {
			continue
		}
		if _, err := io.WriteString(out, text); err != nil {
			return
		}
	}
}
