//go:build !portable

package proc

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Find describes the process that now holds a pid, or gives ErrGone.
func Find(pid int) (Process, error) {
	var buf [1024]byte
	stat, err := readStart(pathOf(pid, "stat"), buf[:])
	if err != nil {
		return Process{}, err
	}
	return parseStat(stat)
}

func parseStat(stat []byte) (Process, error) {
	// Positions among the fields that follow the name, which may itself hold spaces and brackets.
	const state, parent, session, threads, start = 0, 1, 3, 17, 19
	var fields [start + 1][]byte
	from, to := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if from < 0 || to < from || !split(stat[to+1:], fields[:]) {
		return Process{}, fmt.Errorf("cannot understand the process status %q", string(stat))
	}
	ended := fields[state][0] == 'Z' || fields[state][0] == 'X'
	return Process{
		ID:      ID{PID: int(leadingNumber(stat)), Start: uint64(leadingNumber(fields[start]))},
		Parent:  int(leadingNumber(fields[parent])),
		Session: int(leadingNumber(fields[session])),
		Name:    string(stat[from+1 : to]),
		// A process whose first thread has ended is shown as a zombie while the others run.
		Zombie: ended && leadingNumber(fields[threads]) <= 1,
	}, nil
}

// tick is the unit of a start time. The kernel fixes it for user space on every platform that Go supports.
const tick = 10 * time.Millisecond

// StartedAt is the start on the wall clock as it now stands. It is early by up to 10 ms.
func (id ID) StartedAt() time.Time {
	var sinceBoot unix.Timespec
	// The call fails only for an unknown clock or a bad pointer.
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot)
	return time.Now().Round(0).Add(time.Duration(id.Start)*tick - time.Duration(sinceBoot.Nano()))
}

// listProcesses stamps each pid with its folder's inode, which is new for each process.
func listProcesses(visit func(pid int, stamp uint64)) error {
	return eachNumbered("/proc", func(_, pid int, inode uint64) bool {
		visit(pid, inode)
		return true
	})
}

func (id ID) environment() []string {
	text, _ := os.ReadFile(pathOf(id.PID, "environ"))
	return strings.Split(string(text), "\x00")
}
