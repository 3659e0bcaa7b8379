package replay

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/cmd/internal/config"
)

// golden is the log of a real `soakctl demo`, in format version 1. Users keep
// their logs, so it is never rewritten: a later format adds a file beside it.
const golden = "testdata/v1.events.jsonl"

func judged(t *testing.T, path string, options Options) *Run {
	t.Helper()
	run, err := Judge(t.Context(), path, options)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func goldenText(t *testing.T) []byte {
	t.Helper()
	text, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestAVersion1LogKeepsItsVerdict(t *testing.T) {
	t.Parallel()
	verdict := judged(t, golden, Options{}).Verdict
	leaks := 0
	for _, f := range verdict.Findings {
		if f.Status != event.StatusFailed {
			continue
		}
		if f.Client != "leaky" || f.Kind != event.Descriptors {
			t.Errorf("a failure that the run did not have: %s", f.Message)
		}
		if f.PerRecovery != nil && *f.PerRecovery > 0.9 && *f.PerRecovery < 1.1 {
			leaks++
		}
	}
	if verdict.Outcome != event.Failed || leaks == 0 {
		t.Errorf("%s with %+v, want a failure for one descriptor a recovery", verdict.Outcome, verdict.Findings)
	}
}

// Readers skip what they do not know, so a renamed type or field would be lost in silence.
func TestEveryFieldOfAVersion1LogIsStillRead(t *testing.T) {
	t.Parallel()
	var last event.Event
	for line := range bytes.Lines(goldenText(t)) {
		var err error
		if last, err = event.Decode(line); err != nil || last.Data.Type() != last.Type {
			t.Fatalf("%v: %s", err, line)
		}
		strict := json.NewDecoder(bytes.NewReader(line))
		strict.DisallowUnknownFields()
		empty := reflect.New(reflect.TypeOf(last.Data).Elem()).Interface().(event.Payload)
		if err := strict.Decode(&event.Event{Data: empty}); err != nil {
			t.Fatalf("%s event %d: %v", last.Type, last.Seq, err)
		}
	}
	if _, whole := last.Data.(*event.End); !whole {
		t.Errorf("the log ends with a %q event", last.Type)
	}
}

func TestHalfALogIsIncomplete(t *testing.T) {
	t.Parallel()
	text, path := goldenText(t), filepath.Join(t.TempDir(), "torn.events.jsonl")
	if err := os.WriteFile(path, text[:len(text)/2], 0o600); err != nil {
		t.Fatal(err)
	}
	if got := judged(t, path, Options{}).Verdict.Outcome; got != event.Incomplete {
		t.Errorf("got %s", got)
	}
}

func TestOtherLimitsGiveAnotherVerdict(t *testing.T) {
	t.Parallel()
	file, err := config.Parse("limits", []byte("{gate: allowances, allowances: {descriptors: 100}}"))
	if err != nil {
		t.Fatal(err)
	}
	if got := judged(t, golden, Options{Request: config.Request{File: file}}).Verdict; got.Outcome != event.Passed {
		t.Errorf("got %s with %+v", got.Outcome, got.Findings)
	}
}

func TestAReplayDoesNotOverwriteItsInput(t *testing.T) {
	t.Parallel()
	text, path := goldenText(t), filepath.Join(t.TempDir(), "run.events.jsonl")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Judge(t.Context(), path, Options{JUnit: path}); err == nil || !strings.Contains(err.Error(), "would overwrite") {
		t.Errorf("got %v", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(after, text) {
		t.Error("the log was changed")
	}
}
