package launcher

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/samples"
	"github.com/soakctl/soakctl/launcher/journal"
	"github.com/soakctl/soakctl/launcher/keeper"
	"github.com/soakctl/soakctl/sampler/proc"
)

const (
	tailLines = 20
	// identitiesPerLook bounds the cost of a look, however many members there are.
	identitiesPerLook = 10
	// keeperLag is how long a keeper may take to record the end of a process that is gone.
	keeperLag = 3 * time.Second
)

// member is a client's process, started or adopted.
type member struct {
	event.Started
	// journal is that of its keeper, or nil if it has none.
	journal *journal.Journal
	// missed is when the process was first found gone.
	missed time.Time
}

func newMember(started event.Started, journals []*journal.Journal) *member {
	m := &member{Started: started}
	for _, j := range journals {
		if load := j.Loads[m.Client]; load != nil && load.ID == m.id() {
			m.journal = j
		}
	}
	return m
}

func (m *member) id() proc.ID { return proc.ID{PID: m.PID, Start: m.Start} }

// load is the keeper's record of the member, or an empty one.
func (m *member) load() *journal.Load {
	if m.journal != nil && m.journal.Loads[m.Client] != nil {
		return m.journal.Loads[m.Client]
	}
	return &journal.Load{Offset: m.Offset}
}

// exit says how the member ended by itself, or is nil. Without thorough it
// misses a zombie and a reused pid, but costs at most one cheap system call.
func (m *member) exit(thorough bool) *event.Exited {
	if exit := m.load().Exit; exit != nil {
		return exit
	}
	kept := m.journal != nil && m.journal.Kept
	if !m.Adopted && m.journal != nil && m.journal.Stopping != nil {
		return nil
	}
	if m.missed.IsZero() {
		if thorough && m.id().Alive() || !thorough && (kept || !errors.Is(syscall.Kill(m.PID, 0), syscall.ESRCH)) {
			return nil
		}
		m.missed = time.Now()
	}
	if kept && time.Since(m.missed) < keeperLag {
		return nil
	}
	return &event.Exited{Client: m.Client}
}

// lookout finds the members that have ended.
type lookout struct {
	site
	// turn is the next member whose identity is checked.
	turn int
}

// look gives the exits so far, with their last lines. With all, it checks every identity.
func (o *lookout) look(members []*member, all bool) []*event.Exited {
	fresh := map[*journal.Journal]bool{nil: true}
	var exits []*event.Exited
	for i, m := range members {
		if !fresh[m.journal] {
			fresh[m.journal] = true
			// Without its journal, an end is still seen, only not its status.
			_ = m.journal.Refresh()
		}
		if exit := m.exit(all || (i+len(members)-o.turn%len(members))%len(members) < identitiesPerLook); exit != nil {
			exit.Tail = o.lastLines(m)
			exits = append(exits, exit)
		}
	}
	o.turn += identitiesPerLook
	return exits
}

func (s site) lastLines(m *member) []string {
	load := m.load()
	switch {
	case m.Output == "":
		return nil
	case !load.Trimmed:
		return s.tail(m.Output, load.Offset)
	}
	lines := append(s.tail(m.Output+keeper.Overflow, 0), s.tail(m.Output, 0)...)
	return lines[max(0, len(lines)-tailLines):]
}

// tail gives no lines of a file that cannot be read: they only add to another error.
func (s site) tail(path string, offset int64) []string {
	lines, _ := samples.Tail(path, offset, tailLines, s.redactor.Redact)
	return lines
}

// quote sets a file's last lines under an error. Control characters could drive the terminal.
func quote(lines []string, path string) string {
	if len(lines) == 0 {
		return ""
	}
	text := "\nThe last lines of " + path + ":"
	for _, line := range lines {
		text += "\n    " + strings.Map(printable, line)
	}
	return text
}

func printable(r rune) rune {
	if r != '\t' && (r < ' ' || r >= 0x7f && r < 0xa0) {
		return '\uFFFD'
	}
	return r
}

func describe(exit *event.Exited) string {
	switch {
	case exit.Guard != "":
		return "was stopped (" + exit.Guard + ")"
	case exit.Signal != "":
		return "was killed by " + exit.Signal
	case exit.Code != nil:
		return fmt.Sprintf("exited with status %d", *exit.Code)
	}
	return "ended"
}
