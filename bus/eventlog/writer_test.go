package eventlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

func TestAppendedEventsCanBeReadAtOnce(t *testing.T) {
	var want, got []event.Event
	must(t, Read(save(t, "log", plan+notice(2)), collect(&want)))
	path := filepath.Join(t.TempDir(), "log")
	w, err := Create(path)
	must(t, err)
	for _, e := range want {
		must(t, w.Append(e))
	}
	must(t, Read(path, collect(&got)))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	must(t, w.Close())
	must(t, w.Close())
	if err := w.Append(want[1]); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("appending to a closed log: %v", err)
	}
}

func TestCreateNeverOverwrites(t *testing.T) {
	path := save(t, "log", "evidence")
	_, err := Create(path)
	if kept, _ := os.ReadFile(path); !errors.Is(err, fs.ErrExist) || string(kept) != "evidence" {
		t.Errorf("got %v, and the file holds %q", err, kept)
	}
}

// fullDisk fails when it is synced, as one with delayed allocation does.
type fullDisk struct{ strings.Builder }

func (*fullDisk) Sync() error  { return syscall.ENOSPC }
func (*fullDisk) Close() error { return nil }

func TestAFailedSyncSurfacesWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := &fullDisk{}
		w := newWriter(disk)
		e := event.Event{Data: &event.Notice{}}
		must(t, w.Append(e))
		time.Sleep(time.Second)
		appended, closed := w.Append(e), w.Close()
		if !errors.Is(appended, syscall.ENOSPC) || !errors.Is(closed, syscall.ENOSPC) || strings.Count(disk.String(), "\n") != 1 {
			t.Errorf("got %v and %v, and wrote %q", appended, closed, disk.String())
		}
	})
}

func TestAFailedWriteIsReturned(t *testing.T) {
	readOnly, err := os.Open(save(t, "log", ""))
	must(t, err)
	w := newWriter(readOnly)
	if appended, closed := w.Append(event.Event{}), w.Close(); !errors.Is(appended, syscall.EBADF) || !errors.Is(closed, syscall.EBADF) {
		t.Errorf("got %v and %v", appended, closed)
	}
}
