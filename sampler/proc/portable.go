//go:build !linux || portable

package proc

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/mem"
	"github.com/shirou/gopsutil/v3/net"
	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/bus/event"
)

// toolTime bounds a run of ps or lsof.
const toolTime = 10 * time.Second

// Find describes the process that now holds a pid, or gives ErrGone.
func Find(pid int) (Process, error) {
	if pid <= 0 || errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return Process{}, ErrGone
	}
	p := &process.Process{Pid: int32(pid)}
	start, err := p.CreateTime()
	if err != nil {
		return Process{}, fmt.Errorf("cannot read process %d: %w", pid, err)
	}
	// A zombie may no longer tell these.
	parent, _ := p.Ppid()
	name, _ := p.Name()
	session, _ := unix.Getsid(pid)
	status, _ := p.Status()
	return Process{
		ID: ID{PID: pid, Start: uint64(start)}, Parent: int(parent), Session: session,
		Name: name, Zombie: slices.Contains(status, process.Zombie),
	}, nil
}

// StartedAt is the start on the wall clock.
func (id ID) StartedAt() time.Time { return time.UnixMilli(int64(id.Start)) }

func (id ID) environment() []string {
	pairs, _ := (&process.Process{Pid: int32(id.PID)}).Environ()
	return pairs
}

func listProcesses(visit func(pid int, stamp uint64)) error {
	pids, err := process.Pids()
	for _, pid := range pids {
		if start, err := (&process.Process{Pid: pid}).CreateTime(); err == nil {
			visit(int(pid), uint64(start))
		}
	}
	return err
}

// ReadMachine reads the machine's memory and tasks.
func ReadMachine() (Machine, error) {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return Machine{}, err
	}
	pids, err := process.Pids()
	return Machine{TotalKB: int64(memory.Total / 1024), AvailableKB: int64(memory.Available / 1024), Tasks: int64(len(pids))}, err
}

// Meter reads one process again and again.
type Meter struct {
	id ID
}

// NewMeter prepares to read a process. Close it after use.
func NewMeter(id ID) *Meter { return &Meter{id: id} }

// Close ends the use of the meter.
func (*Meter) Close() {}

// Read gives what the process holds now, or ErrGone, ErrZombie or why it cannot be read.
func (m *Meter) Read() (Usage, error) {
	usage, err := m.read()
	// Checked last, because gopsutil reads a zombie as 0 of everything.
	if p, err := m.id.Describe(); err != nil {
		return Usage{}, err
	} else if p.Zombie {
		return Usage{}, ErrZombie
	}
	return usage, err
}

func (m *Meter) read() (Usage, error) {
	if runtime.GOOS == "darwin" {
		return countWithTools(strconv.Itoa(m.id.PID))
	}
	p := &process.Process{Pid: int32(m.id.PID)}
	memory, err := p.MemoryInfo()
	if err != nil {
		return Usage{}, err
	}
	descriptors, descriptorsErr := p.NumFDs()
	threads, threadsErr := p.NumThreads()
	usage := Usage{RSSKB: int64(memory.RSS / 1024), Descriptors: int64(descriptors), Threads: int64(threads)}
	return usage, errors.Join(descriptorsErr, threadsErr)
}

// countWithTools takes the counts that are documented for macOS: the lines of
// lsof with its header, and the lines of ps -M without.
func countWithTools(pid string) (Usage, error) {
	rss, rssErr := toolLines("ps", "-o", "rss=", "-p", pid)
	files, filesErr := toolLines("lsof", "-n", "-P", "-p", pid)
	threads, threadsErr := toolLines("ps", "-M", "-p", pid)
	if err := errors.Join(rssErr, filesErr, threadsErr); err != nil {
		return Usage{}, err
	}
	kb, err := strconv.ParseInt(strings.TrimSpace(rss[0]), 10, 64)
	return Usage{RSSKB: kb, Descriptors: int64(len(files)), Threads: int64(len(threads) - 1)}, err
}

// toolLines gives a program's non-empty lines, of which there is at least one.
func toolLines(program string, args ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), toolTime)
	defer cancel()
	out, err := exec.CommandContext(ctx, program, args...).Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	lines := strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
	if len(lines) == 0 {
		return nil, fmt.Errorf("%s printed nothing", program)
	}
	return lines, nil
}

// Network is one look at the system's TCP sockets. The zero value is ready.
type Network struct{}

func (*Network) socketsOf(id ID) ([]Socket, error) {
	ctx, cancel := context.WithTimeout(context.Background(), toolTime)
	defer cancel()
	connections, err := net.ConnectionsPidWithContext(ctx, "tcp", int32(id.PID))
	if !id.Alive() {
		return nil, ErrGone
	}
	sockets := make([]Socket, len(connections))
	listening := listeners{}
	for i, c := range connections {
		sockets[i] = Socket{
			PID: id.PID, FD: int(c.Fd), ID: event.SocketID(c.Laddr.Port),
			Local: addressOf(c.Laddr), Remote: addressOf(c.Raddr), State: State(c.Status),
		}
		listening.add(sockets[i])
	}
	for i, s := range sockets {
		if sockets[i].Outbound = listening.dialled(s); !sockets[i].Outbound && s.State != Listening {
			// Accepted sockets share their local port.
			sockets[i].ID |= event.SocketID(s.Remote.Port()) << 16
		}
	}
	return sockets, err
}

func addressOf(a net.Addr) netip.AddrPort {
	// lsof's "*" becomes the zero address.
	address, _ := netip.ParseAddr(a.IP)
	return netip.AddrPortFrom(address.Unmap(), uint16(a.Port))
}

// SocketIDs lists the processes' TCP sockets, sorted.
func SocketIDs(processes []ID) []event.SocketID {
	// What cannot be read shows as an error in Network.Sockets.
	sockets, _ := new(Network).Sockets(processes)
	ids := make([]event.SocketID, len(sockets))
	for i, s := range sockets {
		ids[i] = s.ID
	}
	slices.Sort(ids)
	return ids
}

// Socket gives the identity of the socket in a descriptor, which only Linux tells.
func (Descriptor) Socket() (event.SocketID, bool) { return 0, false }

// Descriptors lists open descriptors, which only Linux tells.
func (ID) Descriptors(func(Descriptor)) error { return errors.ErrUnsupported }

// Protocol names a socket's protocol, which only Linux tells.
func (ID) Protocol(int) string { return "" }

// ThreadNames lists the names of threads, which only Linux tells.
func (ID) ThreadNames(func(string)) error { return errors.ErrUnsupported }

// Memory splits resident memory, which only Linux tells.
func (ID) Memory() (Memory, error) { return Memory{}, errors.ErrUnsupported }

// Mappings lists the address space, which only Linux tells.
func (ID) Mappings() ([]Mapping, error) { return nil, errors.ErrUnsupported }

// PerfData gives the path of the counters that a JVM in this process publishes, or "".
func (id ID) PerfData() string {
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), "hsperfdata_*", strconv.Itoa(id.PID)))
	for _, path := range paths {
		// An older file was left behind by an earlier holder of the pid.
		if info, err := os.Stat(path); err == nil && info.ModTime().After(id.StartedAt()) {
			return path
		}
	}
	return ""
}
