package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const extension = ".journal"

// Dir is the folder of a state folder's journals.
func Dir(stateDir string) string { return filepath.Join(stateDir, "keepers") }

// Path names the journal of a run on a host.
func Path(stateDir, run, host string) string {
	return filepath.Join(Dir(stateDir), prefix(run)+url.QueryEscape(host)+extension)
}

func prefix(run string) string { return url.QueryEscape(run) + "@" }

// Boot identifies this boot, where start times count from it.
var Boot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

// Create makes an empty journal and locks it. The keeper inherits the file and
// with it the lock, so there is no moment at which it exists and cannot be found.
func Create(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	// A new file, because a reader may hold the old one's lock for a moment.
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Write appends an entry.
func Write(file *os.File, e Entry) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	// The first newline ends whatever a full disk left of an earlier entry.
	_, err = file.WriteString("\n" + string(line) + "\n")
	return err
}

// Journal reads one journal as it grows. It is not safe for concurrent use.
type Journal struct {
	State
	// Kept says that the keeper was running at the last Refresh. If it was
	// not, the State holds all that it ever wrote.
	Kept   bool
	path   string
	offset int64
}

// Open reads a journal. One that does not exist is empty.
func Open(path string) (*Journal, error) {
	j := &Journal{path: path, State: State{Loads: map[string]*Load{}}}
	return j, j.Refresh()
}

// All reads every journal in a state folder that can be read.
func All(stateDir string) []*Journal {
	entries, _ := os.ReadDir(Dir(stateDir))
	var journals []*Journal
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), extension) {
			continue
		}
		if j, err := Open(filepath.Join(Dir(stateDir), entry.Name())); err == nil {
			journals = append(journals, j)
		}
	}
	return journals
}

// Of reports whether the journal belongs to the run.
func (j *Journal) Of(run string) bool { return strings.HasPrefix(filepath.Base(j.path), prefix(run)) }

// Refresh folds in the entries that were written since the last call.
func (j *Journal) Refresh() error {
	file, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		j.Kept = j.Keeper != nil && j.Keeper.ID.Alive()
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	j.Kept = errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	if _, err := file.Seek(j.offset, io.SeekStart); err != nil {
		return err
	}
	text, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	j.offset += int64(len(text))
	for line := range bytes.Lines(text) {
		var e Entry
		if json.Unmarshal(line, &e) == nil {
			j.add(e)
		}
	}
	if j.Keeper != nil && j.Keeper.Boot != Boot() {
		j.State = State{Keeper: &Keeper{}, Loads: map[string]*Load{}}
	}
	return nil
}

// MarkStopping records that exits from now on are no client's fault.
func (j *Journal) MarkStopping(reason string) error {
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(Write(file, Entry{Stopping: &Stopping{Reason: reason}}), file.Close())
}

// Spent reports whether nobody can need the journal any more.
func (j *Journal) Spent() bool {
	if j.Kept || j.Keeper != nil && j.Keeper.Owner.Alive() {
		return false
	}
	for _, root := range j.Roots() {
		if root.ID.Alive() {
			return false
		}
	}
	return true
}

// Remove deletes the journal.
func (j *Journal) Remove() { _ = os.Remove(j.path) }
