// Package proc is the only reader of the operating system's process tables. It
// reads and writes no events.
//
// Linux is read straight from /proc. Other systems are read through gopsutil,
// and the build tag "portable" selects that reader on Linux too, to test it.
// Values of this package's types are not safe for concurrent use.
package proc

import (
	"errors"
	"strings"
)

// ErrGone says that a process no longer exists, or that its pid is now another's.
var ErrGone = errors.New("the process is gone")

// ErrZombie says that a process has ended and has not been waited for.
var ErrZombie = errors.New("the process is a zombie")

// ErrEnding says that a process has given up its memory and is not yet a zombie.
var ErrEnding = errors.New("the process is ending, or its first thread has ended")

// ID names one process for all time, which a pid alone does not.
type ID struct {
	PID int
	// Start is the start time in the system's own unit.
	Start uint64
}

// Process is what the system says of a process at one moment.
type Process struct {
	ID
	Parent  int
	Session int
	Name    string
	Zombie  bool
}

// Describe is Find for a process that is already known. It gives ErrGone where
// the pid has passed to another.
func (id ID) Describe() (Process, error) {
	p, err := Find(id.PID)
	if err == nil && p.ID != id {
		return Process{}, ErrGone
	}
	return p, err
}

// Alive reports whether this very process still runs. A zombie does not.
func (id ID) Alive() bool {
	p, err := id.Describe()
	return err == nil && !p.Zombie
}

// Getenv gives a variable of the environment that the process was started with,
// or "" where it is unset or cannot be read.
func (id ID) Getenv(name string) string {
	for _, pair := range id.environment() {
		if value, ok := strings.CutPrefix(pair, name+"="); ok && id.Alive() {
			return value
		}
	}
	return ""
}

// Usage is what one process holds.
type Usage struct {
	RSSKB, Descriptors, Threads int64
}

// Usage reads a process once. A Meter is cheaper for many readings.
func (id ID) Usage() (Usage, error) {
	m := NewMeter(id)
	defer m.Close()
	return m.Read()
}

// Machine is what the machine has and uses, or this process's control group
// (version 2) where that leaves less room.
type Machine struct {
	TotalKB, AvailableKB int64
	// Tasks counts what uses up process ids: threads on Linux, processes
	// elsewhere. MaxTasks is their limit, or 0 where unknown.
	Tasks, MaxTasks int64
}

// Memory splits resident memory by what backs it.
type Memory struct {
	AnonymousKB, FileKB, SharedKB int64
}

// Mapping is one range of a process's address space.
type Mapping struct {
	From, To uint64
	RSSKB    int64
	// Path is the mapped file, a name such as "[heap]", or empty.
	Path string
}

// Descriptor is one open descriptor.
type Descriptor struct {
	FD int
	// Target is a path, or as Linux has it: "socket:[7]", "pipe:[8]", "anon_inode:[eventfd]".
	Target string
}
