package faulter

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/proxy"
	"github.com/soakctl/soakctl/sampler/proc"
)

// client is one of this host's clients.
type client struct {
	name string
	// started and tree are nil until its process exists.
	started *event.Started
	tree    *proc.Tree
	// proxy is nil unless a fault needs one.
	proxy *proxy.Proxy
}

// view is a client's established, watched connections at one moment.
type view struct {
	// live are in service, and silent were stalled or blackholed.
	live, silent []proc.Socket
	// unread says why some may be missing.
	unread error
}

// look reads the clients' connections, in the order of s.clients.
func (s *stage) look() []view {
	views := make([]view, len(s.clients))
	unlisted := s.table.Refresh()
	var network proc.Network
	for i, c := range s.clients {
		if c.tree == nil {
			continue
		}
		sockets, err := network.Sockets(c.tree.Members())
		if err = errors.Join(unlisted, err); err != nil {
			views[i].unread = fmt.Errorf("cannot read the sockets of %s: %w", c.name, err)
		}
		var silent map[netip.AddrPort]proxy.Conn
		if c.proxy != nil {
			silent = byClient(c.proxy.Silent())
		}
		for _, socket := range sockets {
			if !socket.Outbound || socket.State != proc.Established || !s.armed.Watches(c.name, socket.Remote) {
				continue
			}
			if _, ok := silent[socket.Local]; ok && c.proxied(socket) {
				views[i].silent = append(views[i].silent, socket)
			} else {
				views[i].live = append(views[i].live, socket)
			}
		}
	}
	return views
}

func (c *client) proxied(socket proc.Socket) bool {
	return c.proxy != nil && socket.Remote == c.proxy.Addr()
}

func byClient(conns []proxy.Conn) map[netip.AddrPort]proxy.Conn {
	indexed := make(map[netip.AddrPort]proxy.Conn, len(conns))
	for _, conn := range conns {
		indexed[conn.Client] = conn
	}
	return indexed
}

// takeDials counts the client's dials that no event has counted yet.
func (s *stage) takeDials(c *client) int {
	if c.proxy == nil {
		return 0
	}
	if c.proxy.Crowded() {
		s.notice("crowded/"+c.name, "%s opened more connections at once than its proxy holds, and the surplus was reset", c.name)
	}
	return c.proxy.TakeDials()
}
