package sampler

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler/proc"
)

// A look at the TCP table is good for a share of the time that the client's
// sockets have been the same, up to a limit.
const staleShare, staleSeconds = 0.5, 1.0

// sockets is what is known of one client's sockets.
type sockets struct {
	// ids has the sockets of every protocol at the latest look, which was at
	// looked. They have been the same since changed.
	ids             []event.SocketID
	looked, changed float64
	tcp, watched    []proc.Socket
	err             error

	// peers outlives a reset, after which the kernel no longer tells a socket's peer.
	peers map[event.SocketID]netip.AddrPort
	// silent has the sockets that a fault left established and will never serve.
	silent map[event.SocketID]bool
}

// note learns from what a fault did to the client.
func (s *sockets) note(fault event.FaultKind, struck event.Hit, proxy netip.AddrPort) {
	if !fault.Proxied() {
		return
	}
	s.prepare()
	for _, id := range struck.Cut {
		s.peers[id] = proxy
		if fault == event.FaultBlackhole {
			s.silent[id] = true
		}
	}
	if fault == event.FaultStall {
		for _, id := range struck.Held {
			s.silent[id] = true
		}
	}
}

func (s *sockets) prepare() {
	if s.peers == nil {
		s.peers, s.silent = map[event.SocketID]netip.AddrPort{}, map[event.SocketID]bool{}
	}
}

// stale reports whether the TCP table is worth reading again for a hit. A new
// socket is cheap to notice. A change of state is not, and is looked for ever more rarely.
func (c *client) stale(h *hit, v *view) bool {
	s := &c.sockets
	// The second case is a look that was taken for a reading, which the hit has not seen.
	if v.now-h.looked >= staleSeconds || h.looked < max(s.looked, h.lifted) || v.now >= h.deadline && !h.late {
		return true
	}
	whole := h.fresh >= h.struck && h.lingering == 0
	if quiet := h.looked - max(s.changed, h.lifted); !whole && v.now-h.looked >= staleShare*quiet {
		return true
	}
	ids, _ := c.processes(v)
	return !slices.Equal(s.ids, proc.SocketIDs(ids))
}

// look reads the client's sockets, once for a view, and gives the watched ones.
func (c *client) look(v *view) []proc.Socket {
	s := &c.sockets
	if s.looked == v.now {
		return s.watched
	}
	s.prepare()
	s.looked, s.tcp, s.watched = v.now, nil, nil
	var processes []proc.ID
	if processes, s.err = c.processes(v); s.err != nil {
		return nil
	}
	if ids := proc.SocketIDs(processes); !slices.Equal(ids, s.ids) {
		s.ids, s.changed = ids, v.now
	}
	if s.tcp, s.err = v.network.Sockets(processes); s.err == nil {
		maps.DeleteFunc(s.peers, func(id event.SocketID, _ netip.AddrPort) bool { return !s.holds(id) })
		maps.DeleteFunc(s.silent, func(id event.SocketID, _ bool) bool { return !s.holds(id) })
	}
	proxy := v.armed.Proxies[c.name]
	for _, socket := range s.tcp {
		if !socket.Outbound {
			continue
		}
		s.peers[socket.ID] = socket.Remote
		// A fault holds other sockets too, by leaving them alone.
		if socket.Remote != proxy {
			delete(s.silent, socket.ID)
		}
		if v.armed.Watches(c.name, socket.Remote) {
			s.watched = append(s.watched, socket)
		}
	}
	return s.watched
}

func (s *sockets) holds(id event.SocketID) bool {
	_, found := slices.BinarySearch(s.ids, id)
	return found
}

// connections counts the live watched connections at the latest look.
func (s *sockets) connections() *int64 {
	if s.err != nil {
		return nil
	}
	var n int64
	for _, socket := range s.watched {
		if socket.State == proc.Established && !s.silent[socket.ID] {
			n++
		}
	}
	return &n
}
