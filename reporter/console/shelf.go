package console

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter"
	"github.com/soakctl/soakctl/reporter/web"
)

const logSuffix = ".events.jsonl"

// maxReport is several times the largest report that a run writes.
const maxReport = 256 << 20

// record is the files of one run, by their suffixes.
type record map[string]string

var suffixes = []string{".json", ".md", ".html", logSuffix, ".tsv", ".csv"}

func (r record) first(suffixes ...string) string {
	for _, suffix := range suffixes {
		if path := r[suffix]; path != "" {
			return path
		}
	}
	return ""
}

// report is the file that has the verdict, and evidence the one that can be judged again. Either may be "".
func (r record) report() string   { return r.first(".json", ".md") }
func (r record) evidence() string { return r.first(logSuffix, ".tsv", ".csv") }

// recordAt finds the files whose paths start with base.
func recordAt(base string) record {
	r := record{}
	for _, suffix := range suffixes {
		if info, err := os.Stat(base + suffix); err == nil && info.Mode().IsRegular() {
			r[suffix] = base + suffix
		}
	}
	return r
}

func readReport(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxReport {
		return nil, fmt.Errorf("it is over %d MiB", maxReport>>20)
	}
	return os.ReadFile(path)
}

type reader func([]byte) (reporter.Document, error)

// document falls back on the markdown where the JSON is damaged.
func (r record) document(readJSON reader) (reporter.Document, error) {
	readers := map[string]reader{".json": readJSON, ".md": reporter.ReadMarkdown}
	var failures []error
	for _, suffix := range []string{".json", ".md"} {
		if r[suffix] == "" {
			continue
		}
		var d reporter.Document
		text, err := readReport(r[suffix])
		if err == nil {
			if d, err = readers[suffix](text); err == nil {
				return d, nil
			}
		}
		failures = append(failures, fmt.Errorf("%s cannot be read: %w", filepath.Base(r[suffix]), err))
	}
	return reporter.Document{}, errors.Join(failures...)
}

// drawn gives the view in the HTML report, which has the phases, faults and latency that the JSON lacks.
func (r record) drawn() (web.View, error) {
	page, err := readReport(r[".html"])
	if err != nil {
		return web.View{}, err
	}
	return web.ReadPage(page)
}

// shelf holds the workspace's runs.
type shelf struct {
	reportDir, stateDir string

	mu    sync.Mutex
	lines map[string]cachedLine
}

// line is a run in the list of them.
type line struct {
	ID string `json:"id"`
	// Outcome is empty where no report has one.
	Outcome  event.Outcome `json:"outcome"`
	Headline string        `json:"headline"`
	// Trouble has the first few clients that are not clean, each with its notes.
	Trouble []string `json:"trouble"`
	// Unreadable marks a report that is damaged.
	Unreadable bool `json:"unreadable,omitempty"`
}

type cachedLine struct {
	line
	file os.FileInfo
}

// ids lists the runs that have a report or a log, the newest first.
func (s *shelf) ids() ([]string, error) {
	var ids []string
	for _, dir := range []string{s.reportDir, s.stateDir} {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			for _, suffix := range []string{".json", ".md", logSuffix} {
				if id, found := strings.CutSuffix(entry.Name(), suffix); found && strings.HasPrefix(id, "soak-") && !entry.IsDir() {
					ids = append(ids, id)
				}
			}
		}
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return slices.Compact(ids), nil
}

// record takes an id that ids has listed.
func (s *shelf) record(id string) record {
	r := recordAt(filepath.Join(s.stateDir, id))
	maps.Copy(r, recordAt(filepath.Join(s.reportDir, id)))
	return r
}

// line reads a report once, for as long as it stays the same.
func (s *shelf) line(id string, r record) line {
	file, err := os.Stat(r.report())
	if err != nil {
		return line{ID: id, Headline: "It ended early, and has no report.", Trouble: []string{}}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if cached, ok := s.lines[id]; ok && cached.file.ModTime().Equal(file.ModTime()) && cached.file.Size() == file.Size() {
		return cached.line
	}
	l := line{ID: id, Trouble: []string{}}
	if d, err := r.document(reporter.SkimJSON); err != nil {
		l.Headline, l.Unreadable = err.Error(), true
	} else {
		l.Outcome, l.Headline, l.Trouble = d.Verdict, d.Headline(), trouble(d)
	}
	s.lines[id] = cachedLine{l, file}
	return l
}

func trouble(d reporter.Document) []string {
	const most = 3
	notes := []string{}
	for _, c := range d.Clients {
		if c.Verdict != "clean" && c.Verdict != "incomplete" {
			notes = append(notes, c.Library+": "+c.Verdict)
		}
	}
	if len(notes) > most {
		notes = append(notes[:most], fmt.Sprintf("and %d more", len(notes)-most))
	}
	return notes
}
