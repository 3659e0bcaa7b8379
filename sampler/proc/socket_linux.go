//go:build !portable

package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/soakctl/soakctl/bus/event"
)

// Network is one look at the system's TCP tables, for any number of clients to
// share. The zero value is ready, and reads a table when it is first needed. Take
// a new one to see later changes.
type Network struct {
	// tables has one entry for each network namespace.
	tables map[string]*tcpTable
}

var ownNamespace = sync.OnceValue(func() string {
	namespace, _ := os.Readlink("/proc/self/ns/net")
	return namespace
})

// Socket gives the identity of the socket, of any protocol, that the descriptor holds.
func (d Descriptor) Socket() (event.SocketID, bool) {
	inode, ok := strings.CutPrefix(d.Target, "socket:[")
	if !ok {
		return 0, false
	}
	id, err := strconv.ParseUint(strings.TrimSuffix(inode, "]"), 10, 64)
	return event.SocketID(id), err == nil
}

// SocketIDs lists the processes' sockets of every protocol and state, sorted. It
// reads no TCP table, so it is the cheap way to see whether any came or went.
func SocketIDs(processes []ID) []event.SocketID {
	var ids []event.SocketID
	for _, id := range processes {
		// What cannot be read shows as an error in Network.Sockets.
		_ = id.Descriptors(func(d Descriptor) {
			if socket, ok := d.Socket(); ok {
				ids = append(ids, socket)
			}
		})
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (n *Network) socketsOf(id ID) ([]Socket, error) {
	var sockets []Socket
	var table *tcpTable
	var tableErr error
	err := id.Descriptors(func(d Descriptor) {
		inode, ok := d.Socket()
		if !ok || tableErr != nil {
			return
		}
		if table == nil {
			if table, tableErr = n.tableOf(id.PID); tableErr != nil {
				return
			}
		}
		if s, ok := table.sockets[inode]; ok {
			s.PID, s.FD, s.Outbound = id.PID, d.FD, table.listeners.dialled(s)
			sockets = append(sockets, s)
		}
	})
	if err != nil {
		return nil, err
	}
	return sockets, tableErr
}

func (n *Network) tableOf(pid int) (*tcpTable, error) {
	path := pathOf(pid, "ns/net")
	namespace, err := os.Readlink(path)
	if err != nil {
		return nil, explain(path, err)
	}
	if table := n.tables[namespace]; table != nil {
		return table, nil
	}
	// The kernel's diagnostics are far cheaper than its text, but tell only of
	// our own namespace, and not every kernel has them.
	var table *tcpTable
	if namespace == ownNamespace() {
		table, _ = diagnoseTable()
	}
	if table == nil {
		if table, err = readTable(pid); err != nil {
			return nil, err
		}
	}
	if n.tables == nil {
		n.tables = map[string]*tcpTable{}
	}
	n.tables[namespace] = table
	return table, nil
}
