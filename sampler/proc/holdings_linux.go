//go:build !portable

package proc

import (
	"bytes"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxListed bounds the time that one listing of descriptors or threads takes.
const maxListed = 1 << 17

// Descriptors visits the process's open descriptors, up to 131,072 of them. What
// it visited is void if it gives an error.
func (id ID) Descriptors(visit func(Descriptor)) error {
	var buf [512]byte
	var failure error
	listed := 0
	path := pathOf(id.PID, "fd")
	err := eachNumbered(path, func(dir, fd int, _ uint64) bool {
		switch n, err := unix.Readlinkat(dir, strconv.Itoa(fd), buf[:]); err {
		case nil:
			visit(Descriptor{FD: fd, Target: string(buf[:n])})
		case unix.EACCES, unix.EPERM:
			failure = explain(path, err)
		}
		listed++
		return listed < maxListed && failure == nil
	})
	if !id.Alive() {
		return ErrGone
	}
	if err != nil {
		return err
	}
	return failure
}

// Protocol names the protocol of the socket in a descriptor, such as "TCP",
// "UDPv6" or "UNIX-STREAM". It is empty where unknown.
func (id ID) Protocol(fd int) string {
	var buf [32]byte
	n, err := unix.Getxattr(pathOf(id.PID, "fd/"+strconv.Itoa(fd)), "system.sockprotoname", buf[:])
	if err != nil {
		return ""
	}
	return strings.TrimRight(string(buf[:n]), "\x00")
}

// ThreadNames visits the name of each thread. The kernel keeps its first 15 bytes.
func (id ID) ThreadNames(visit func(string)) error {
	var buf [64]byte
	listed := 0
	return eachNumbered(pathOf(id.PID, "task"), func(_, thread int, _ uint64) bool {
		if name, err := readStart(pathOf(id.PID, "task/"+strconv.Itoa(thread)+"/comm"), buf[:]); err == nil {
			visit(strings.TrimSuffix(string(name), "\n"))
		}
		listed++
		return listed < maxListed
	})
}

// Memory splits the process's resident memory.
func (id ID) Memory() (Memory, error) {
	var buf [8192]byte
	status, err := readStart(pathOf(id.PID, "status"), buf[:])
	return Memory{
		AnonymousKB: numberAfter(status, "\nRssAnon:"),
		FileKB:      numberAfter(status, "\nRssFile:"),
		SharedKB:    numberAfter(status, "\nRssShmem:"),
	}, err
}

// Mappings lists the address space in order. The kernel walks the page tables
// for it, which takes milliseconds.
func (id ID) Mappings() ([]Mapping, error) {
	var mappings []Mapping
	err := eachLine(pathOf(id.PID, "smaps"), func(line []byte) {
		switch {
		case len(mappings) > 0 && bytes.HasPrefix(line, []byte("Rss:")):
			mappings[len(mappings)-1].RSSKB = numberAfter(line, "Rss:")
		case len(line) > 0 && (isDigit(line[0]) || line[0] >= 'a'):
			// A range, permissions, offset, device, inode and perhaps a path.
			if fields := strings.SplitN(string(line), " ", 6); len(fields) == 6 {
				from, to, _ := strings.Cut(fields[0], "-")
				m := Mapping{Path: strings.TrimSpace(fields[5])}
				m.From, _ = strconv.ParseUint(from, 16, 64)
				m.To, _ = strconv.ParseUint(to, 16, 64)
				mappings = append(mappings, m)
			}
		}
	})
	return mappings, err
}

// PerfData gives the path of the counters that a JVM in this process publishes,
// or "". It is the file that the process has mapped, so never one that an earlier
// holder of the pid left behind, and it is found inside a container too.
func (id ID) PerfData() string {
	var path string
	// A process that cannot be read has no counters to offer.
	_ = eachLine(pathOf(id.PID, "maps"), func(line []byte) {
		if path == "" && bytes.Contains(line, []byte("/hsperfdata_")) {
			path = pathOf(id.PID, "root") + string(line[bytes.IndexByte(line, '/'):])
		}
	})
	return path
}
