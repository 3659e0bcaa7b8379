//go:build !portable

package proc

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"net/netip"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/bus/event"
)

// tcpTable is the TCP sockets of one network namespace.
type tcpTable struct {
	sockets   map[event.SocketID]Socket
	listeners listeners
}

func newTCPTable() *tcpTable {
	return &tcpTable{sockets: map[event.SocketID]Socket{}, listeners: listeners{}}
}

// add skips the sockets that no process holds, which have no inode.
func (t *tcpTable) add(inode event.SocketID, state int, local, remote netip.AddrPort) {
	if inode != 0 && state < len(states) {
		s := Socket{ID: inode, State: states[state], Local: local, Remote: remote}
		t.sockets[inode] = s
		t.listeners.add(s)
	}
}

// states is indexed by the kernel's number for a state.
var states = [...]State{
	1: Established, 2: Dialling, 3: "SYN_RECV", 4: "FIN_WAIT1", 5: "FIN_WAIT2", 6: "TIME_WAIT",
	7: Closed, 8: "CLOSE_WAIT", 9: "LAST_ACK", 10: Listening, 11: "CLOSING",
}

// diagTCP is TCPDIAG_GETSOCK. Unlike its successor it covers IPv4 and IPv6 in one
// walk of the kernel's hash table, and that walk is nearly all of the cost.
const diagTCP = 18

// diagRequest is a netlink header and struct inet_diag_req.
type diagRequest struct {
	unix.NlMsghdr
	_      [52]byte
	States uint32
	_      uint32
}

// diagAnswer is struct inet_diag_msg. Its ports are big-endian.
type diagAnswer struct {
	Family, State         uint8
	_                     [2]byte
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	_                     [28]byte
	Inode                 uint32
}

// diagnoseTable asks the kernel's socket diagnostics for our own namespace's table.
func diagnoseTable() (*tcpTable, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	// A storm of dials leaves thousands of sockets in TIME_WAIT, which no process holds.
	const wanted = (1<<len(states) - 1) &^ (1 << unix.BPF_TCP_TIME_WAIT)
	request := diagRequest{States: wanted}
	request.NlMsghdr = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: diagTCP, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
	// Encoding fails only for a type without a fixed size.
	message, _ := binary.Append(nil, binary.NativeEndian, request)
	if _, err := unix.Write(fd, message); err != nil {
		return nil, err
	}
	table := newTCPTable()
	if err := table.receive(fd); err != nil {
		return nil, err
	}
	return table, nil
}

func (t *tcpTable) receive(fd int) error {
	var buf [32 << 10]byte
	for {
		n, err := unix.Read(fd, buf[:])
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buf[:n])
		if err != nil {
			return err
		}
		for _, m := range messages {
			if m.Header.Type != diagTCP {
				// The last message begins with the dump's error number.
				if m.Header.Type == unix.NLMSG_DONE && len(m.Data) >= 4 && binary.NativeEndian.Uint32(m.Data) == 0 {
					return nil
				}
				return errors.New("the kernel has no diagnostics for TCP")
			}
			var a diagAnswer
			if _, err := binary.Decode(m.Data, binary.NativeEndian, &a); err != nil {
				return err
			}
			t.add(event.SocketID(a.Inode), int(a.State), a.address(a.Local, a.LocalPort), a.address(a.Remote, a.RemotePort))
		}
	}
}

func (a *diagAnswer) address(raw [16]byte, port [2]byte) netip.AddrPort {
	address := netip.AddrFrom16(raw).Unmap()
	if a.Family == unix.AF_INET {
		address = netip.AddrFrom4([4]byte(raw[:4]))
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(port[:]))
}

// readTable reads the table of a process's namespace as text.
func readTable(pid int) (*tcpTable, error) {
	table := newTCPTable()
	err := eachLine(pathOf(pid, "net/tcp"), table.addLine)
	// A kernel without IPv6 has no such file.
	if path := pathOf(pid, "net/tcp6"); err == nil && unix.Access(path, unix.F_OK) == nil {
		err = eachLine(path, table.addLine)
	}
	return table, err
}

func (t *tcpTable) addLine(line []byte) {
	const local, remote, state, inode = 1, 2, 3, 9
	var fields [inode + 1][]byte
	if !split(line, fields[:]) {
		return
	}
	if number, err := strconv.ParseUint(string(fields[state]), 16, 8); err == nil {
		t.add(event.SocketID(leadingNumber(fields[inode])), int(number), parseAddress(fields[local]), parseAddress(fields[remote]))
	}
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
