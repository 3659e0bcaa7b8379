package nightly

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

// ErrRunning refuses a second nightly.
var ErrRunning = errors.New("another nightly is already running")

// locks are open folders, each held until every process that has it closes it or ends.
type locks []*os.File

// lock claims the folders. It locks them themselves, and so leaves no file behind.
func lock(dirs ...string) (held locks, err error) {
	for _, dir := range dirs {
		if err := held.add(dir); err != nil {
			held.release()
			return nil, err
		}
	}
	return held, nil
}

func (l *locks) add(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(*l, func(f *os.File) bool {
		other, err := f.Stat()
		return err == nil && os.SameFile(info, other)
	}) {
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	*l = append(*l, folder)
	// A reader of the history holds the lock for a moment, and so does a killed night's sentry.
	for range 25 {
		if err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
	return fmt.Errorf("%w in %s: wait for it, or stop it", ErrRunning, dir)
}

func (l locks) release() {
	for _, folder := range l {
		_ = folder.Close()
	}
}

// locked reports whether a nightly is running in the folder.
func locked(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer folder.Close()
	return errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
