package statedir

import (
	"errors"
	"os"
	"testing"
)

func TestSoaksAndScenariosRefuseEachOther(t *testing.T) {
	for name, tc := range map[string]struct {
		first, second func(string) (*Lock, error)
		want          error
	}{
		"two soaks":               {TakeLock, TakeLock, ErrSoakRunning},
		"a scenario in a soak":    {TakeLock, ShareLock, ErrSoakRunning},
		"a soak in a scenario":    {ShareLock, TakeLock, ErrScenarioRunning},
		"two scenarios may share": {ShareLock, ShareLock, nil},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			held, err := tc.first(dir)
			if err != nil {
				t.Fatal(err)
			}
			second, err := tc.second(dir)
			if !errors.Is(err, tc.want) {
				t.Fatalf("got %v, want %v", err, tc.want)
			}
			if held.Release(); second != nil {
				second.Release()
			}
			if err := Busy(dir); err != nil {
				t.Errorf("after the release: %v", err)
			}
		})
	}
}

func TestAnAnnouncementIsPrivateAndLastsOnlyAsLongAsTheLock(t *testing.T) {
	dir := t.TempDir()
	lock, err := TakeLock(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := Announce(dir, Current{Run: "r"}); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(currentPath(dir)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("bus.json: %v, %v", info, err)
	}
	if current, err := Running(dir); err != nil || current.Run != "r" {
		t.Errorf("got %+v, %v", current, err)
	}
	lock.Release()
	if _, err := Running(dir); !errors.Is(err, ErrNoRun) {
		t.Errorf("got %v", err)
	}
}
