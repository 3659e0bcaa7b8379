package proc

import (
	"errors"
	"net/netip"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// State is a TCP state, spelt as netstat spells it.
type State string

// The states that callers tell apart.
const (
	Established State = "ESTABLISHED"
	Dialling    State = "SYN_SENT"
	Listening   State = "LISTEN"
	Closed      State = "CLOSE"
)

// Socket is a TCP socket that a process holds.
type Socket struct {
	PID, FD       int
	ID            event.SocketID
	Local, Remote netip.AddrPort
	State         State
	// Outbound is set unless the socket listens, was accepted or is Paired.
	Outbound bool
	// Paired says that the process holds the other end too, and that no listener is left.
	Paired bool
}

// Sockets lists the TCP sockets of the processes, each once however many of
// them share it. A socket that was reset, or has not dialled yet, is not listed.
// A process that has ended is skipped. One that cannot be read is an error, which
// comes with the sockets of the others.
func (n *Network) Sockets(processes []ID) ([]Socket, error) {
	var all []Socket
	var failure error
	for _, id := range processes {
		sockets, err := n.socketsOf(id)
		if err != nil && !errors.Is(err, ErrGone) {
			failure = err
		}
		all = append(all, sockets...)
	}
	seen := make(map[event.SocketID]bool, len(all))
	all = slices.DeleteFunc(all, func(s Socket) bool {
		doubled := seen[s.ID]
		seen[s.ID] = true
		return doubled
	})
	markPairs(all)
	return all, failure
}

// markPairs finds the loopback connections that some libraries make in place of
// a socketpair. With the listener closed, both of their ends look dialled.
func markPairs(sockets []Socket) {
	type ends struct {
		pid           int
		local, remote netip.AddrPort
	}
	dialled := map[ends]bool{}
	for _, s := range sockets {
		if s.Outbound && s.Local.Addr() == s.Remote.Addr() {
			dialled[ends{s.PID, s.Local, s.Remote}] = true
		}
	}
	for i, s := range sockets {
		if s.Outbound && dialled[ends{s.PID, s.Remote, s.Local}] {
			sockets[i].Outbound, sockets[i].Paired = false, true
		}
	}
}

// listeners holds the addresses that are listened on, by port.
type listeners map[uint16][]netip.Addr

func (l listeners) add(s Socket) {
	if s.State == Listening {
		l[s.Local.Port()] = append(l[s.Local.Port()], s.Local.Addr())
	}
}

// dialled tells a socket that dialled from one that was accepted: the latter has
// its listener's address.
func (l listeners) dialled(s Socket) bool {
	return !slices.ContainsFunc(l[s.Local.Port()], func(a netip.Addr) bool {
		return !a.IsValid() || a.IsUnspecified() || a == s.Local.Addr()
	})
}
