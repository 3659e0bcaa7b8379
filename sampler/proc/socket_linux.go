//go:build !portable

package proc

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/bus/event"
)

// Network is one look at the system's TCP tables, for any number of clients to
// share. The zero value is ready, and reads a table when it is first needed. Take
// a new one to see later changes.
type Network struct {
	// tables has one entry for each network namespace.
	tables map[string]*tcpTable
}

type tcpTable struct {
	sockets   map[event.SocketID]Socket
	listeners listeners
}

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
	table := &tcpTable{sockets: map[event.SocketID]Socket{}, listeners: listeners{}}
	if err := table.read(pathOf(pid, "net/tcp")); err != nil {
		return nil, err
	}
	// A kernel without IPv6 has no such file.
	if path := pathOf(pid, "net/tcp6"); unix.Access(path, unix.F_OK) == nil {
		if err := table.read(path); err != nil {
			return nil, err
		}
	}
	if n.tables == nil {
		n.tables = map[string]*tcpTable{}
	}
	n.tables[namespace] = table
	return table, nil
}

func (t *tcpTable) add(s Socket) {
	t.sockets[s.ID] = s
	t.listeners.add(s)
}

// states is indexed by the kernel's number for a state.
var states = [...]State{
	1: Established, 2: Dialling, 3: "SYN_RECV", 4: "FIN_WAIT1", 5: "FIN_WAIT2", 6: "TIME_WAIT",
	7: Closed, 8: "CLOSE_WAIT", 9: "LAST_ACK", 10: Listening, 11: "CLOSING",
}

func (t *tcpTable) read(path string) error {
	return eachLine(path, func(line []byte) {
		const local, remote, state, inode = 1, 2, 3, 9
		var fields [inode + 1][]byte
		// The header, and sockets that no process holds, have no inode.
		if !split(line, fields[:]) || leadingNumber(fields[inode]) == 0 {
			return
		}
		if number, err := strconv.ParseUint(string(fields[state]), 16, 8); err == nil && int(number) < len(states) {
			t.add(Socket{
				ID: event.SocketID(leadingNumber(fields[inode])), State: states[number],
				Local: parseAddress(fields[local]), Remote: parseAddress(fields[remote]),
			})
		}
	})
}

// parseAddress reads "0100007F:1F90": 32-bit words in the machine's byte order, and a port.
func parseAddress(text []byte) netip.AddrPort {
	digits, portDigits, _ := strings.Cut(string(text), ":")
	raw, _ := hex.DecodeString(digits)
	for word := raw; len(word) >= 4; word = word[4:] {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portDigits, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}

func eachLine(path string, visit func(line []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return explain(path, err)
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		visit(lines.Bytes())
	}
	if err := lines.Err(); err != nil {
		return explain(path, err)
	}
	return nil
}
