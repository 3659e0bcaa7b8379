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
	// Outbound is set unless the socket listens or was accepted.
	Outbound bool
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
	return slices.DeleteFunc(all, func(s Socket) bool {
		doubled := seen[s.ID]
		seen[s.ID] = true
		return doubled
	}), failure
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
