// Package journal is the keeper's record of one start: which processes it made
// and how they ended. It outlasts the keeper and every launcher stage, so that
// whoever comes later can find the loads again.
//
// It reads and writes no events, but holds what becomes exited.
package journal

import (
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/tree"
	"github.com/soakctl/soakctl/sampler/proc"
)

// Entry is one line of a journal. It has one field set.
type Entry struct {
	Keeper   *Keeper       `json:"keeper,omitempty"`
	Building *Load         `json:"building,omitempty"`
	Started  *Load         `json:"started,omitempty"`
	Failed   *Failure      `json:"failed,omitempty"`
	Exited   *event.Exited `json:"exited,omitempty"`
	// Launched says that every load has been started.
	Launched bool `json:"launched,omitempty"`
	// Trimmed names a client whose output file was emptied for the first time.
	Trimmed string `json:"trimmed,omitempty"`
	// Stopping is the only entry that the starter writes.
	Stopping *Stopping `json:"stopping,omitempty"`
}

// Keeper opens a journal.
type Keeper struct {
	ID proc.ID `json:"id"`
	// Boot tells this boot of the machine from others, whose start times repeat.
	Boot string `json:"boot,omitempty"`
	// Owner is the soakctl that the start belongs to. The journal is kept while it lives.
	Owner proc.ID `json:"owner"`
	// Address is where the keeper lends out the loads' sockets.
	Address string `json:"address,omitempty"`
}

// Load is a process that the keeper started.
type Load struct {
	Client string `json:"client"`
	tree.Root
	// Digest stands for the command that it was started with.
	Digest string `json:"digest,omitempty"`
	// Offset is where this launch's output begins.
	Offset int64 `json:"offset,omitempty"`
	// Exit and Trimmed are filled in from later entries.
	Exit    *event.Exited `json:"-"`
	Trimmed bool          `json:"-"`
}

// Begins is where this launch's output begins in the file as it now is.
func (l *Load) Begins() int64 {
	if l.Trimmed {
		return 0
	}
	return l.Offset
}

// Failure says why the keeper gave a start up.
type Failure struct {
	Client string `json:"client"`
	Reason string `json:"reason"`
	// Build says that the client's build log has more.
	Build bool `json:"build,omitempty"`
}

// Stopping says that later exits were asked for.
type Stopping struct {
	// Reason is why the launch failed, if it did.
	Reason string `json:"reason,omitempty"`
}

// State is the fold of a journal's entries.
type State struct {
	Keeper *Keeper
	// Building is the build in progress.
	Building *Load
	// Loads is by client.
	Loads    map[string]*Load
	Launched bool
	Failed   *Failure
	Stopping *Stopping
}

func (s *State) add(e Entry) {
	switch {
	case e.Keeper != nil:
		s.Keeper = e.Keeper
	case e.Building != nil:
		s.Building = e.Building
	case e.Started != nil:
		s.Building, s.Loads[e.Started.Client] = nil, e.Started
	case e.Failed != nil:
		s.Building, s.Failed = nil, e.Failed
	case e.Launched:
		s.Launched = true
	case e.Stopping != nil && s.Stopping == nil:
		s.Stopping = e.Stopping
	case e.Exited != nil && s.Stopping == nil && s.Loads[e.Exited.Client] != nil:
		s.Loads[e.Exited.Client].Exit = e.Exited
	case s.Loads[e.Trimmed] != nil:
		s.Loads[e.Trimmed].Trimmed = true
	}
}

// Roots lists the process trees of this start.
func (s *State) Roots() []tree.Root {
	var roots []tree.Root
	for _, load := range s.Loads {
		roots = append(roots, load.Root)
	}
	if s.Building != nil {
		roots = append(roots, s.Building.Root)
	}
	return roots
}
