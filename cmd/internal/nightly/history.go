package nightly

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// History is the nights of one folder.
type History struct {
	Dir string `json:"dir"`
	// Nights has the latest attempt of each day, oldest first.
	Nights []Night `json:"nights"`
	Creeps []Creep `json:"creeps"`
}

// ReadHistory reads one small file a night, and no log. A folder that does not
// exist has no nights.
func ReadHistory(dir string) (History, error) {
	// Asked first, so that a night which ends meanwhile is not taken for a killed one.
	nights, err := readNights(dir, locked(dir))
	return History{Dir: dir, Nights: nights, Creeps: creeps(nights)}, err
}

func readNights(dir string, running bool) ([]Night, error) {
	dates, err := datesIn(dir)
	nights := []Night{}
	for _, date := range dates {
		if night, ok := readNight(filepath.Join(dir, date), running); ok {
			nights = append(nights, night)
		}
	}
	return nights, err
}

// datesIn lists the dated folders, oldest first. A link is not one.
func datesIn(dir string) (dates []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the nights: %w", err)
	}
	for _, entry := range entries {
		if _, err := time.Parse(time.DateOnly, entry.Name()); err == nil && entry.IsDir() {
			dates = append(dates, entry.Name())
		}
	}
	return dates, nil
}

const cutShort = "the nightly was killed, or the machine went down"

// readNight takes the status from the marker, as a monitoring script does.
func readNight(dir string, running bool) (Night, bool) {
	entries, _ := os.ReadDir(dir)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	r, ours := readRecord(dir)
	night := r.Night
	switch {
	case has(string(Failed)):
		night.Status = Failed
	case has(string(Passed)):
		night.Status = Passed
	case !ours:
		return night, false
	case running:
		night.Status = Running
	default:
		night.Status = Failed
	}
	if ours && night.Status == Failed && r.Status != Failed {
		night.abandon(cutShort)
	}
	night.Date, night.Dir = filepath.Base(dir), dir
	if has(logName) {
		night.Log = filepath.Join(dir, logName)
	}
	night.Legs = append([]Leg{}, night.Legs...)
	for i := range night.Legs {
		leg := &night.Legs[i]
		leg.Files = legFiles(dir, leg.Name)
		for _, path := range pathsOf(&leg.Files) {
			if filepath.Dir(*path) != filepath.Clean(dir) || !has(filepath.Base(*path)) {
				*path = ""
			}
		}
	}
	return night, true
}

// abandon fails a night, and the legs that it has not finished.
func (n *Night) abandon(reason string) {
	n.Status, n.Reason = Failed, cmp.Or(n.Reason, reason)
	for i := range n.Legs {
		if leg := &n.Legs[i]; leg.Status == Running || leg.Status == Waiting {
			leg.Status = Incomplete
		}
	}
}

// lastGreen also looks at what each night remembers, which outlasts keepDays and reruns.
func lastGreen(nights []Night) *Green {
	for _, night := range slices.Backward(nights) {
		if night.Status == Passed {
			return &Green{night.Date, night.Revision}
		}
		if night.LastGreen != nil {
			return night.LastGreen
		}
	}
	return nil
}
