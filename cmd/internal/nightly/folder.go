package nightly

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// mark leaves exactly one marker.
func mark(dir string, status Status) error {
	if err := unmark(dir); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, string(status)), nil, 0o666)
}

func unmark(dir string) error {
	for _, status := range []Status{Passed, Failed} {
		if err := os.Remove(filepath.Join(dir, string(status))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// markUnmarked gives FAILED to the nights that the machine went down in.
func markUnmarked(nights []Night) {
	for _, night := range nights {
		if marker := filepath.Join(night.Dir, string(Failed)); night.Status == Failed && !exists(marker) {
			// The history calls the night failed without it.
			_ = os.WriteFile(marker, nil, 0o666)
		}
	}
}

// claim creates the night's folder. In one that exists it removes the marker,
// and moves the earlier evidence to a new folder inside, whose path it gives.
func (r *record) claim(dir string) (aside string, err error) {
	if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if err := unmark(dir); err != nil {
		return "", err
	}
	earlier, ours := readRecord(dir)
	r.Borrowed = !ours || earlier.Borrowed
	paths := []string{filepath.Join(dir, logName), filepath.Join(dir, recordName)}
	for _, leg := range slices.Concat(earlier.Legs, r.Legs) {
		for _, path := range pathsOf(new(legFiles(dir, filepath.Base(leg.Name)))) {
			paths = append(paths, *path)
		}
	}
	for _, path := range paths {
		if !exists(path) {
			continue
		}
		for n := 1; aside == ""; n++ {
			next := filepath.Join(dir, fmt.Sprintf("attempt-%d", n))
			if err := os.Mkdir(next, 0o755); err == nil {
				aside = next
			} else if !errors.Is(err, fs.ErrExist) {
				return "", err
			}
		}
		if err := os.Rename(path, filepath.Join(aside, filepath.Base(path))); err != nil {
			return "", err
		}
	}
	return aside, nil
}

// prune comes before the legs, which may need the room.
func (r *runner) prune() {
	expired, err := expired(r.Dir, r.record.Started, r.KeepDays)
	for _, dir := range expired {
		if failure := os.RemoveAll(dir); failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		r.log.say("deleted %s, which is more than %d days old", dir, r.KeepDays)
	}
	if err != nil {
		r.log.say("keepDays: %v", err)
	}
}

// expired lists the folders that the nightly created more than keepDays ago.
func expired(dir string, now time.Time, keepDays int) (folders []string, err error) {
	if keepDays == 0 {
		return nil, nil
	}
	dates, err := datesIn(dir)
	oldest := now.AddDate(0, 0, -keepDays).Format(time.DateOnly)
	for _, date := range dates {
		folder := filepath.Join(dir, date)
		if r, ours := readRecord(folder); date < oldest && ours && !r.Borrowed {
			folders = append(folders, folder)
		}
	}
	return folders, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
