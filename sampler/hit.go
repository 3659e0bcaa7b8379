package sampler

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler/proc"
)

const (
	// staySeconds is how long a new connection must last where no counter can vouch for it.
	staySeconds = 0.15
	// maxDials bounds the sockets remembered of one recovery.
	maxDials = 1 << 14
)

// hit is a fault that struck a client and whose recovery has not been published.
// It weighs the evidence that it is given, and reads no clock and no file.
type hit struct {
	cycle int
	fault event.FaultKind
	// struck counts the connections that were hit.
	struck int
	// old has the sockets that prove nothing: true for those that were cut.
	old map[event.SocketID]bool
	// stalled says that a stall has come since the cut, or was the cut.
	stalled bool

	// began and lifted bound the fault. The client has limit seconds, up to deadline.
	began, lifted, limit, deadline float64
	// excused is the time since began that was lost by the harness.
	excused float64
	late    bool

	// dialled has the new sockets, with the time at which each was first seen established, or 0.
	dialled map[event.SocketID]float64
	// fresh counts the new connections that were up at the latest look, lingering the
	// cut ones and held the other old ones. The oldest fresh one was seen at since, the youngest at newest.
	fresh, lingering, held int
	looked, since, newest  float64
	// seconds is the time to recover, as far as it is known.
	seconds float64

	// goal is set when the first new connection is seen, at goalCount samples.
	goal      *goal
	goalCount int64

	// A later fault overtakes a hit. If that fault struck a new connection, the
	// client had reconnected, and only its counters are left to show.
	overtaken, reconnected bool
	settling               *settling
}

func newHit(closed *event.Close, struck event.Hit, began, lifted, limit float64) *hit {
	h := &hit{
		cycle: closed.Cycle, fault: closed.Fault, struck: struck.Connections,
		began: began, lifted: lifted, limit: limit, deadline: lifted + limit,
		old: map[event.SocketID]bool{}, dialled: map[event.SocketID]float64{},
	}
	h.hold(struck.Held)
	for _, id := range struck.Cut {
		h.old[id] = true
	}
	h.stalled = closed.Fault == event.FaultStall
	return h
}

// hold marks sockets that prove no recovery.
func (h *hit) hold(sockets []event.SocketID) {
	for _, id := range sockets {
		if _, old := h.old[id]; !old {
			h.old[id] = false
		}
	}
}

// excuse takes a time in which the harness was not watching off the client's account.
func (h *hit) excuse(from, to float64) {
	if to > from {
		h.deadline += to - from
		h.excused += to - from
	}
}

// startOver gives the client its whole time again, as the harness has cut it off anew.
func (h *hit) startOver(now float64) {
	h.deadline = max(h.deadline, now+h.limit)
	h.excused, h.settling = now-h.began, nil
}

// spent is the time from the cut to a moment, less what is excused, rounded up to 0.1 ms.
func (h *hit) spent(at float64) float64 { return max(0, math.Ceil((at-h.began-h.excused)*1e4)/1e4) }

// see takes a look at the client's watched sockets.
func (h *hit) see(watched []proc.Socket, now float64) {
	h.looked, h.fresh, h.lingering, h.held, h.since, h.newest = now, 0, 0, 0, now, 0
	for _, s := range watched {
		up := s.State == proc.Established
		if cut, old := h.old[s.ID]; old {
			if cut && up {
				h.lingering++
			} else if up {
				h.held++
			}
			continue
		}
		seen, known := h.dialled[s.ID]
		// A socket that is first seen dead may have been leaked many cycles ago.
		if !known && !up && s.State != proc.Dialling {
			continue
		}
		if up && seen == 0 {
			seen = now
		}
		// A storm must not crowd out the first connection that lasts.
		if known || len(h.dialled) < maxDials || up && h.fresh == 0 {
			h.dialled[s.ID] = seen
		}
		if up {
			h.fresh++
			h.since, h.newest = min(h.since, seen), max(h.newest, seen)
		}
	}
	if h.fresh > 0 {
		h.seconds = h.spent(h.since)
	}
}

// aim sets the counters' goal once there is a connection, and eases it as
// samples come. The progress must be newer than the latest look.
func (h *hit) aim(p *progress) {
	switch {
	case h.goal == nil && (h.fresh > 0 || h.reconnected):
		h.goal, h.goalCount = new(p.goalAfter(h.latestCut())), p.count
	case h.goal != nil && p.count > h.goalCount:
		*h.goal = p.ease(*h.goal)
	}
}

// latestCut is the last moment at which the old connection can have worked. A
// broker or a command closes it at some time while the fault lasts, and not at its start.
func (h *hit) latestCut() float64 {
	if h.fault == event.FaultManagement || h.fault == event.FaultCommand {
		return h.lifted
	}
	return h.began
}

// missing says what the client has yet to show, or "" if it has recovered.
func (h *hit) missing(p *progress, now float64) string {
	if !h.reconnected {
		// These faults can leave the old socket standing, though the client has moved on.
		abandons := h.fault == event.FaultBlackhole || h.fault == event.FaultManagement
		switch {
		case h.fresh == 0 && h.held > 0 && h.stalled:
			return "it still waits on a connection that was accepted and never answered, so it needs a timeout for that"
		case h.fresh == 0 && len(h.dialled) > 0:
			return "it dialled, but no new connection stayed up"
		case h.fresh == 0 && h.lingering > 0:
			return "it kept its dead connection and opened no new one"
		case h.fresh == 0 || h.overtaken:
			return "it opened no new connection"
		case h.lingering > 0 && !abandons:
			return "its old connection is still up"
		case *h.goal == goal{} && now-h.since < staySeconds:
			return "it dialled, but no new connection stayed up"
		}
	}
	switch short := p.short(*h.goal); len(short) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("it reconnected, but its %s counter did not move", short[0])
	default:
		return fmt.Sprintf("it reconnected, but its %s counters did not move", strings.Join(short, " and "))
	}
}

// hits holds a client's open hits, oldest first.
type hits []*hit

// latest is the hit that no other has overtaken, or nil.
func (hs hits) latest() *hit {
	if len(hs) == 0 || hs[len(hs)-1].overtaken {
		return nil
	}
	return hs[len(hs)-1]
}

func (hs *hits) add(next *hit) {
	if h := hs.latest(); h != nil {
		h.overtake(next)
	}
	for _, h := range *hs {
		// No counter moves in a blackhole.
		if next.fault == event.FaultBlackhole {
			h.deadline = max(h.deadline, next.deadline)
		}
	}
	*hs = append(*hs, next)
	hs.prune()
}

func (h *hit) overtake(next *hit) {
	named := false
	for id, cut := range next.old {
		if _, old := h.old[id]; cut {
			named, h.reconnected = true, h.reconnected || !old
		}
	}
	// Where the faulter could not name the sockets, its count is all there is.
	h.reconnected = h.reconnected || !named
	if h.fresh == 0 {
		h.seconds = h.spent(next.began)
	}
	h.overtaken, h.settling, h.old = true, nil, nil
}

// recovered closes a hit, and the earlier ones that the same reconnection answered.
func (hs *hits) recovered(cycle int) {
	*hs = slices.DeleteFunc(*hs, func(h *hit) bool { return h.cycle == cycle || h.cycle < cycle && !h.reconnected })
}

func (hs *hits) overdue(cycle int) {
	for _, h := range *hs {
		h.late = h.late || h.cycle == cycle
	}
	hs.prune()
}

// prune drops the hits that were both missed and overtaken: what the client does
// now is its answer to a later fault.
func (hs *hits) prune() {
	*hs = slices.DeleteFunc(*hs, func(h *hit) bool { return h.late && h.overtaken })
}
