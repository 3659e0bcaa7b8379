// Package nightly runs a night's soaks into a dated folder, and reads such
// folders back as a history. It reads the events of each leg to show them, and
// writes none.
package nightly

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/soakctl/soakctl/bus/event"
)

// The files of a night, beside its marker and those of its legs.
const (
	logName    = "log.txt"
	recordName = ".night.json"
	// recordFormat tells our record from another program's file of that name.
	recordFormat = "soakctl-night/1"
)

// Status is the result of a night or of a leg.
type Status string

// The statuses. The first two are also the names of the markers.
const (
	Passed Status = "PASSED"
	Failed Status = "FAILED"
	// Incomplete is a leg that gave no verdict. It fails its night.
	Incomplete Status = "INCOMPLETE"
	Running    Status = "RUNNING"
	// Waiting is a leg whose turn has not come, in a night that is running.
	Waiting Status = "WAITING"
)

// Night is one dated folder. One that cMCP's script wrote has only a date, a
// status and its paths.
type Night struct {
	// Date is local, YYYY-MM-DD.
	Date   string `json:"date"`
	Status Status `json:"status"`
	// Reason says why it failed, where no leg does.
	Reason string `json:"reason,omitempty"`
	// Dir is the folder and Log its log.txt.
	Dir     string    `json:"dir,omitempty"`
	Log     string    `json:"log,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Revision
	// LastGreen is the latest night that had passed when this one started.
	LastGreen *Green `json:"lastGreen,omitempty"`
	Legs      []Leg  `json:"legs"`
}

// Revision is the state of the workspace, where that is a git checkout.
type Revision struct {
	Commit string `json:"commit,omitempty"`
	// Dirty says that tracked files differed from the commit.
	Dirty bool `json:"dirty,omitempty"`
}

// Green is a night that passed.
type Green struct {
	Date string `json:"date"`
	Revision
}

// Leg is one soak of a night.
type Leg struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Reasons has the first failures, or why there is no verdict.
	Reasons []string `json:"reasons,omitempty"`
	// Files has the event log and the reports that exist.
	Files event.Files `json:"files"`
	// Schedule tells a smoke test from a whole night, whose figures differ.
	Schedule event.Schedule `json:"schedule,omitzero"`
	Figures  []Figure       `json:"figures,omitempty"`
}

// record is .night.json: all that the history needs, so that it reads no log.
// It holds no paths, so a folder can be moved.
type record struct {
	Format string `json:"format"`
	// Borrowed says that the folder was there before the nightly wrote in it.
	Borrowed bool `json:"borrowed,omitempty"`
	Night
}

// readRecord reports false for a folder that has no record of ours.
func readRecord(dir string) (record, bool) {
	var r record
	text, err := os.ReadFile(filepath.Join(dir, recordName))
	if err != nil || json.Unmarshal(text, &r) != nil || r.Format != recordFormat {
		return record{}, false
	}
	return r, true
}

func (r record) write(dir string) error {
	r.Format = recordFormat
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, recordName), append(text, '\n'), 0o666, renameio.WithTempDir(dir))
}

// legFiles names every file that a leg may have, under any gate.
func legFiles(dir, leg string) event.Files {
	base := filepath.Join(dir, leg)
	return event.Files{
		Log: base + ".events.jsonl", Markdown: base + ".md", JSON: base + ".json", HTML: base + ".html",
		TSV: base + ".tsv", Closes: base + ".closes", CSV: base + ".csv", JUnit: base + ".xml",
	}
}

func pathsOf(f *event.Files) []*string {
	return []*string{&f.Log, &f.Markdown, &f.JSON, &f.HTML, &f.TSV, &f.Closes, &f.CSV, &f.JUnit}
}
