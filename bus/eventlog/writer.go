// Package eventlog writes and reads a run's log, one event a line. It reads and
// writes events of every type, and makes plan, notice, phase, census, reading,
// close and judge events out of the recordings of AceMQ and cMCP.
package eventlog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// syncInterval leaves half of the promised second for the disk to answer.
const syncInterval = 500 * time.Millisecond

// disk is the part of a file that a Writer uses.
type disk interface {
	Write([]byte) (int, error)
	Sync() error
	Close() error
}

// Writer appends events to a new log. It is safe for concurrent use. After a
// failure to write or sync, every call returns that failure, so that a log
// never has a hole in it.
type Writer struct {
	file    disk
	stop    chan struct{}
	syncer  sync.WaitGroup
	closing sync.Once

	mu    sync.Mutex
	dirty bool
	err   error
}

// Create starts a log. It fails, with fs.ErrExist, rather than overwrite a file.
func Create(path string) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, fmt.Errorf("creating the event log: %w", err)
	}
	// The name must survive a power cut too. Not every file system can sync a folder.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return newWriter(file), nil
}

func newWriter(file disk) *Writer {
	w := &Writer{file: file, stop: make(chan struct{})}
	w.syncer.Go(func() {
		ticker := time.NewTicker(syncInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				w.sync()
			case <-w.stop:
				return
			}
		}
	})
	return w
}

// Append writes the event. Readers see it at once, and it is on the disk within a second.
func (w *Writer) Append(e event.Event) error {
	line, err := event.Encode(e)
	if err != nil {
		return fmt.Errorf("writing event %d (%s) to the log: %w", e.Seq, e.Type, err)
	}
	if len(line) >= MaxLine {
		return fmt.Errorf("writing event %d (%s) to the log: it is %w", e.Seq, e.Type, tooLong(MaxLine))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		_, err = w.file.Write(append(line, '\n'))
		w.dirty = true
		w.fail(err)
	}
	return w.err
}

// Close syncs and closes the log. It may be called again.
func (w *Writer) Close() error {
	w.closing.Do(func() {
		close(w.stop)
		w.syncer.Wait()
		err := errors.Join(w.file.Sync(), w.file.Close())
		w.mu.Lock()
		defer w.mu.Unlock()
		w.fail(err)
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// sync does not hold the lock while it waits, so a slow disk delays no Append.
func (w *Writer) sync() {
	w.mu.Lock()
	dirty := w.dirty
	w.dirty = false
	w.mu.Unlock()
	if !dirty {
		return
	}
	err := w.file.Sync()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fail(err)
}

// fail keeps the first failure. The caller holds the lock.
func (w *Writer) fail(err error) {
	if w.err == nil && err != nil {
		w.err = fmt.Errorf("writing the event log: %w", err)
	}
}
