package faulter

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/proxy"
	"github.com/soakctl/soakctl/faulter/rabbit"
)

// broker is the management API, and what earlier surveys of its list have shown.
type broker struct {
	api *rabbit.API
	// matched has the clients for which it is known whether their sockets show
	// in the list. One that has shown there is not doubted again, so a client
	// that is merely between connections never costs a bystander its own.
	matched map[string]bool
	// closed has the entries that were closed and are still listed, with their
	// sockets. The broker lists one for 30 s if its client does not answer.
	closed map[string]event.SocketID
	// ours has the listed entries that were once tied to a client.
	ours map[string]bool
}

func newBroker(plan *event.Plan) *broker {
	return &broker{
		api:     rabbit.New(plan.Management, plan.ManagementUser, plan.ManagementPassword),
		matched: map[string]bool{}, closed: map[string]event.SocketID{}, ours: map[string]bool{},
	}
}

// untied stands for the client of an entry that belongs to none of ours.
const untied = -1

// entry is a listed connection, and the socket at its other end.
type entry struct {
	rabbit.Connection
	// client is an index into the stage's clients, or untied.
	client int
	socket event.SocketID
}

// survey is the broker's list, laid beside the clients' sockets.
type survey struct {
	views []view
	// closable are the entries that the fault aims at, and spared counts other programs'.
	closable []entry
	spared   int
	// unmatched names the clients whose sockets do not show in the list.
	unmatched []string
}

const (
	// listingGrace is how long a socket may be in its handshake, and so unlisted,
	// before its client counts as unmatched.
	listingGrace = 2 * time.Second
	listingPoll  = 50 * time.Millisecond
)

func (s *stage) survey(ctx context.Context) (survey, error) {
	b := s.broker
	for start := time.Now(); ; pause(ctx, listingPoll) {
		// The list comes first: an entry's socket is older than the entry.
		listed, err := b.api.Connections(ctx)
		if err != nil {
			return survey{}, err
		}
		found := survey{views: s.look()}
		entries := tie(listed, s.sources(found.views))
		for _, e := range entries {
			if e.client != untied {
				b.matched[s.clients[e.client].name] = true
			}
		}
		if b.judgeClients(s.clients, &found, time.Since(start) > listingGrace) {
			b.sortEntries(entries, &found, s.Plan.Faults.All || len(found.unmatched) > 0)
			return found, nil
		}
	}
}

// judgeClients fills in the unmatched clients. It reports false where one has
// a socket that may yet be listed.
func (b *broker) judgeClients(clients []*client, found *survey, graceOver bool) (decided bool) {
	decided = true
	for i, c := range clients {
		matched, known := b.matched[c.name]
		switch v := found.views[i]; {
		case matched, !known && len(v.live) == 0 && v.unread == nil:
		case known, graceOver:
			b.matched[c.name] = false
			found.unmatched = append(found.unmatched, c.name)
		default:
			decided = false
		}
	}
	return decided
}

// sortEntries leaves stale entries out of both the closable and the spared.
func (b *broker) sortEntries(entries []entry, found *survey, all bool) {
	listed := make(map[string]bool, len(entries))
	for _, e := range entries {
		listed[e.Name] = true
		socket, closed := b.closed[e.Name]
		switch {
		case e.client != untied && (!closed || socket != e.socket):
			b.ours[e.Name] = true
			found.closable = append(found.closable, e)
		case closed, b.ours[e.Name]:
		case all:
			found.closable = append(found.closable, e)
		default:
			found.spared++
		}
	}
	maps.DeleteFunc(b.closed, func(name string, _ event.SocketID) bool { return !listed[name] })
	maps.DeleteFunc(b.ours, func(name string, _ bool) bool { return !listed[name] })
}

// source is a client's live connection as it leaves this machine.
type source struct {
	client int
	socket event.SocketID
	server netip.AddrPort
}

// sources indexes the clients' connections by the address that the broker
// sees, which for a proxied one is that of the proxy's onward connection.
func (s *stage) sources(views []view) map[netip.AddrPort][]source {
	sources := map[netip.AddrPort][]source{}
	for i, c := range s.clients {
		var onward map[netip.AddrPort]proxy.Conn
		if c.proxy != nil {
			onward = byClient(c.proxy.Live())
		}
		for _, socket := range views[i].live {
			from, to := socket.Local, socket.Remote
			if c.proxied(socket) {
				from, to = onward[from].Local, onward[from].Server
			}
			if from.IsValid() {
				sources[from] = append(sources[from], source{client: i, socket: socket.ID, server: to})
			}
		}
	}
	return sources
}

// tie finds each entry's socket. Two sockets can share a source address if
// their servers differ, so on loopback the server must agree too. Elsewhere it
// need not, because a load balancer rewrites it.
func tie(listed []rabbit.Connection, sources map[netip.AddrPort][]source) []entry {
	entries := make([]entry, len(listed))
	for i, connection := range listed {
		entries[i] = entry{Connection: connection, client: untied}
		from, to := connection.Ends()
		candidates := sources[from]
		at := slices.IndexFunc(candidates, func(s source) bool { return s.server == to })
		if at < 0 && len(candidates) == 1 && !from.Addr().IsLoopback() {
			at = 0
		}
		if at >= 0 {
			entries[i].client, entries[i].socket = candidates[at].client, candidates[at].socket
		}
	}
	return entries
}
