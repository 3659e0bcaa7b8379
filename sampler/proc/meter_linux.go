//go:build !portable

package proc

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Meter reads one process again and again. It holds three files open, which
// makes a reading three system calls and ties it to that very process.
type Meter struct {
	id ID
	// files are statm and the folders fd and task, as far as they are open.
	files []int
}

const filesPerMeter = 3

// heldFiles counts what all meters hold. Past a third of the process's limit, a
// meter opens its files for each reading.
var (
	heldFiles    atomic.Int64
	maxHeldFiles = sync.OnceValue(func() int64 {
		var limit unix.Rlimit
		_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
		// Each open statm also pins a page of the kernel's memory.
		return int64(min(limit.Cur/3, 16384))
	})
	pageKB = int64(os.Getpagesize() / 1024)
)

// NewMeter prepares to read a process. Close it after use.
func NewMeter(id ID) *Meter { return &Meter{id: id} }

// Read gives what the process holds now, or ErrGone, ErrZombie or why it cannot be read.
func (m *Meter) Read() (Usage, error) {
	if m.files == nil {
		err := m.open()
		if err != nil || heldFiles.Load() > maxHeldFiles() {
			defer m.Close()
		}
		if err != nil {
			return Usage{}, err
		}
	}
	usage, err := m.read()
	if err != nil {
		if p, err := m.id.Describe(); errors.Is(err, ErrGone) {
			return Usage{}, ErrGone
		} else if p.Zombie {
			return Usage{}, ErrZombie
		}
	}
	return usage, err
}

func (m *Meter) open() error {
	names, flags := [filesPerMeter]string{"statm", "fd", "task"}, [filesPerMeter]int{unix.O_RDONLY, unix.O_PATH, unix.O_PATH}
	for i, name := range names {
		fd, err := open(pathOf(m.id.PID, name), flags[i])
		if err != nil {
			return err
		}
		m.files = append(m.files, fd)
		heldFiles.Add(1)
	}
	// Checked last, so that the files cannot be a successor's.
	_, err := m.id.Describe()
	return err
}

func (m *Meter) read() (Usage, error) {
	var usage Usage
	var stat unix.Stat_t
	if err := unix.Fstat(m.files[1], &stat); err != nil {
		return Usage{}, explain(pathOf(m.id.PID, "fd"), err)
	}
	// Before Linux 6.2 the folder's size is 0, not the number of its entries.
	if usage.Descriptors = stat.Size; stat.Size == 0 {
		err := eachNumbered(pathOf(m.id.PID, "fd"), func(int, int, uint64) bool {
			usage.Descriptors++
			return true
		})
		if err != nil {
			return Usage{}, err
		}
	}
	if err := unix.Fstat(m.files[2], &stat); err != nil {
		return Usage{}, explain(pathOf(m.id.PID, "task"), err)
	}
	usage.Threads = int64(stat.Nlink) - 2

	// An ending process gives up its memory before its descriptors, so memory
	// that is still there vouches for the counts above.
	var buf [128]byte
	n, err := unix.Pread(m.files[0], buf[:], 0)
	if err != nil {
		return Usage{}, explain(pathOf(m.id.PID, "statm"), err)
	}
	if leadingNumber(buf[:n]) == 0 {
		return Usage{}, ErrEnding
	}
	usage.RSSKB = numberAfter(buf[:n], " ") * pageKB
	return usage, nil
}

// Close lets go of the meter's files.
func (m *Meter) Close() {
	for _, fd := range m.files {
		_ = unix.Close(fd)
	}
	heldFiles.Add(-int64(len(m.files)))
	m.files = nil
}
