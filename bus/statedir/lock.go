// Package statedir holds what the programs of one workspace agree on through
// its state folder: who may run there, and how to reach the run's bus.
package statedir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Default is the state folder, relative to the workspace.
const Default = ".chaos"

// The reasons for which a lock is refused.
var (
	ErrSoakRunning     = errors.New("a soak is already running")
	ErrScenarioRunning = errors.New("a `soakctl load` scenario is running")
)

// Lock is held until it is released or its process ends.
type Lock struct {
	file *os.File
}

// TakeLock claims the state folder for one soak, and creates it if need be.
func TakeLock(dir string) (*Lock, error) { return lock(dir, syscall.LOCK_EX) }

// ShareLock claims the state folder for a load scenario. Scenarios may share
// it with each other, but not with a soak.
func ShareLock(dir string) (*Lock, error) { return lock(dir, syscall.LOCK_SH) }

// Release gives the folder up.
func (l *Lock) Release() { _ = l.file.Close() }

// Busy reports what holds the folder, as ErrSoakRunning or ErrScenarioRunning, or nil.
func Busy(dir string) error {
	file, err := os.Open(lockPath(dir))
	if err != nil {
		return nil
	}
	defer file.Close()
	if try(file, syscall.LOCK_EX) == nil {
		return nil
	}
	return holder(file)
}

func lock(dir string, how int) (*Lock, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot create the state folder: %w", err)
	}
	file, err := os.OpenFile(lockPath(dir), os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, fmt.Errorf("cannot write in the state folder: %w", err)
	}
	if err := try(file, how); err != nil {
		defer file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("%w in %s: wait for it, stop it, or use another state folder", holder(file), dir)
		}
		return nil, fmt.Errorf("cannot lock %s: %w", file.Name(), err)
	}
	return &Lock{file: file}, nil
}

// try asks more than once, because Busy holds the lock for a moment.
func try(file *os.File, how int) (err error) {
	for range 5 {
		if err = syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		time.Sleep(2 * time.Millisecond)
	}
	return err
}

// holder tells a soak from scenarios: only they admit another shared lock.
func holder(file *os.File) error {
	if try(file, syscall.LOCK_SH) == nil {
		return ErrScenarioRunning
	}
	return ErrSoakRunning
}

func lockPath(dir string) string { return filepath.Join(dir, "soak.lock") }
