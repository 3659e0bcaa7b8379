package event

import (
	"net/netip"
	"slices"
)

// FaultKind names a way of disturbing the clients.
type FaultKind string

// The faults.
const (
	FaultSocket     FaultKind = "socket"
	FaultReset      FaultKind = "reset"
	FaultClose      FaultKind = "close"
	FaultOutage     FaultKind = "outage"
	FaultHandshake  FaultKind = "handshake"
	FaultStall      FaultKind = "stall"
	FaultBlackhole  FaultKind = "blackhole"
	FaultManagement FaultKind = "management"
	FaultCommand    FaultKind = "command"
)

// NetworkFaults is what "network" stands for.
var NetworkFaults = []FaultKind{FaultReset, FaultClose, FaultOutage, FaultHandshake, FaultStall}

// FaultKinds lists every fault.
var FaultKinds = slices.Concat(NetworkFaults, []FaultKind{FaultBlackhole, FaultSocket, FaultManagement, FaultCommand})

// Proxied reports whether the fault needs the proxy between client and broker.
func (k FaultKind) Proxied() bool {
	return k == FaultBlackhole || slices.Contains(NetworkFaults, k)
}

// Faults is the part of the plan that says how clients are disturbed.
type Faults struct {
	// Kinds are used in turn. With none, the run has no faults and demands no disturbance.
	Kinds []FaultKind `json:"kinds"`
	// Seconds is how long the lasting faults last.
	Seconds float64 `json:"seconds"`
	// Seed fixes the jitter.
	Seed int64 `json:"seed"`
	// Only narrows the watched connections to these HOST:PORT peers.
	Only []string `json:"only,omitempty"`
	// All makes the management fault close other programs' connections too.
	All bool `json:"all,omitempty"`
	// Command is the command fault's program, with ${broker} unexpanded.
	Command        []string `json:"command,omitempty"`
	CommandSeconds float64  `json:"commandSeconds,omitempty"`
}

// Proxied reports whether the clients must connect through the proxy.
func (f Faults) Proxied() bool { return slices.ContainsFunc(f.Kinds, FaultKind.Proxied) }

// Arm asks the faulter to check its faults and open its proxies, before any load starts.
type Arm struct{}

// Armed says that the faults are available, and which connections they aim at.
type Armed struct {
	Answer
	// Proxies gives each client's own proxy, where the faults need one.
	Proxies map[string]netip.AddrPort `json:"proxies,omitempty"`
	// Upstream is the HOST:PORT behind the proxies.
	Upstream string `json:"upstream,omitempty"`
	// Only is the plan's Only, resolved.
	Only []netip.AddrPort `json:"only,omitempty"`
}

// Watches reports whether a client's outbound connection to peer is one whose
// presence makes the client ready, and whose return is a recovery.
func (a *Armed) Watches(client string, peer netip.AddrPort) bool {
	proxy, proxied := a.Proxies[client]
	if peer == proxy || slices.Contains(a.Only, peer) {
		return true
	}
	return !proxied && len(a.Only) == 0
}

// Fault asks the faulter for one cycle's fault.
type Fault struct {
	// Cycle counts from 1.
	Cycle int       `json:"cycle"`
	Kind  FaultKind `json:"fault"`
}

// Close records what a fault did. It is published once the fault has lifted.
type Close struct {
	Answer
	Cycle int       `json:"cycle"`
	Fault FaultKind `json:"fault,omitempty"`
	// Began is the elapsed time of the cut.
	Began float64 `json:"began,omitempty"`
	// Hits has an entry for each client of this host. An import has none.
	Hits []Hit `json:"hits,omitempty"`
	// Remaining counts connections straight after the cut, as Census counts them.
	Remaining *int `json:"remaining,omitempty"`
	// Spared counts other programs' connections that were left alone.
	Spared int `json:"spared,omitempty"`
	// Unmatched says that the broker's connections could not be tied to the
	// clients, so that all of them were closed.
	Unmatched bool `json:"unmatched,omitempty"`
	// Errors holds the first few refusals and failures, such as why Remaining is absent.
	Errors []string `json:"errors,omitempty"`
}

// SocketID tells a client's sockets apart over time: the inode on Linux, the
// local port elsewhere.
type SocketID uint64

// Hit is what one fault did to one client.
type Hit struct {
	Client string `json:"client"`
	// Connections counts those that the fault really hit.
	Connections int `json:"connections"`
	// Cut are the sockets that were hit.
	Cut []SocketID `json:"cut,omitempty"`
	// Held are the client's other sockets that prove no recovery: those that
	// the fault left alone, and those that it accepted and will never serve.
	Held []SocketID `json:"held,omitempty"`
	// Dials counts the client's dials to its proxy that no earlier Hit or Census counted.
	Dials int `json:"dials,omitempty"`
}

// Census is the faulter's answer to a Read, where it has something to count.
type Census struct {
	Answer
	// Connections is how many the broker lists, or the proxies carry.
	Connections *int `json:"connections,omitempty"`
	// Unread says why Connections is absent.
	Unread string `json:"unread,omitempty"`
	// Dials is as in Hit, for the clients that dialled.
	Dials map[string]int `json:"dials,omitempty"`
}

// Type implements Payload.
func (*Arm) Type() Type { return "arm" }

// Type implements Payload.
func (*Armed) Type() Type { return "armed" }

// Type implements Payload.
func (*Fault) Type() Type { return "fault" }

// Type implements Payload.
func (*Close) Type() Type { return "close" }

// Type implements Payload.
func (*Census) Type() Type { return "census" }

// For implements Command.
func (*Arm) For(s Stage) bool { return s == Faulter }

// For implements Command.
func (*Fault) For(s Stage) bool { return s == Faulter }
