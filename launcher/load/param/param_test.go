package param

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// parses checks what parse takes, and what it refuses.
func parses[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range bad {
		if got, err := parse(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestParseCount(t *testing.T) {
	parses(t, ParseCount, map[string]int64{
		"0": 0, "010": 10, "5k": 5000, "1.5M": 1_500_000, "1.1m": 1_100_000, "2B": 2e9, "2g": 2e9, "3T": 3e12,
		"1E6": 1e6, "2.5e3": 2500, "2^10": 1024, "9223372036854775807": math.MaxInt64,
	}, "", "-1", "1.5", "k", "1kk", "0x10", "1/2", "NaN", "2^63", "9223372036854775808", "10000000T", "1e999", "1e99999999", "9^99999999")
}

func TestParseRange(t *testing.T) {
	parses(t, ParseRange, map[string]Range{"5": {0, 5}, "0": {}, "2..1K": {2, 1000}, "1M..+5": {1e6, 1e6 + 5}, "1.5k..2k": {1500, 2000}},
		"", "..", "5..", "..5", "5..4", "1..2..3", "2^62..+2^62")
}

func TestParseThreads(t *testing.T) {
	cpus := runtime.NumCPU()
	parses(t, ParseThreads, map[string]int{"3": 3, "2x": 2 * cpus, "2X": 2 * cpus, "auto": 10 * cpus, "1k": 1000}, "0", "1.5", "x", "-1", "10001")
}

func TestParseRate(t *testing.T) {
	parses(t, ParseRate, map[string]Rate{"unlimited": {}, "0.5": {0.5, 1.1}, "10K/s": {1e4, 1.1}, "100,2": {100, 2}, "100,1": {100, 1}},
		"0", "-5", "fast", "100,0.5", "100,NaN", "1,000", "2,050", "2,500", "1e-30")
}

func TestParseDuration(t *testing.T) {
	parses(t, ParseDuration, map[string]time.Duration{"0": 0, "1.5": 1500 * time.Millisecond, "250ms": 250 * time.Millisecond},
		"", "-1", "-1s", "5 s", "1m5", "99999999999999")
}

func TestEveryCountSurvivesBeingWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Min(0).Draw(t, "n")
		for _, text := range []string{fmt.Sprint(n), fmt.Sprintf("%d.%03dK", n/1000, n%1000)} {
			if got, err := ParseCount(text); err != nil || got != n {
				t.Fatalf("%s: got %d, %v", text, got, err)
			}
		}
	})
}

func TestParseJSONKeepsOtherValuesAsText(t *testing.T) {
	got, err := ParseJSON(`{"a": "x", "n": 1E6, "list": ["b", 2], "on": true}`)
	if want := `map[a:x list:["b", 2] n:1E6 on:true]`; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := ParseJSON(`{"url": "amqp://u:secret@h"`); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

var specs = []Spec{
	{Name: "size", Also: []string{"length"}, Default: "1", Kind: Between(1, 100), Live: true},
	{Name: "fixed"},
}

func TestMapLayersAndRefusals(t *testing.T) {
	m, err := New(specs, Values{"size": "2"}, Values{"length": "3"})
	if err != nil || m.Count("size") != 3 || m.Has("fixed") {
		t.Fatalf("got %v, %v", m, err)
	}
	for want, changes := range map[string]Values{
		`unknown parameter "sise"`: {"sise": "4"},
		"out of range":             {"size": "101"},
		"given twice":              {"size": "4", "length": "5"},
		"fixed cannot change":      {"size": "4", "fixed": "x"},
	} {
		if err := m.Set(changes); err == nil || !strings.Contains(err.Error(), want) || m.Count("size") != 3 {
			t.Errorf("%v: got %v, and size %d", changes, err, m.Count("size"))
		}
	}
}

func TestObserversSeeEveryChange(t *testing.T) {
	m, _ := New(specs)
	var sum int64
	m.Observe(func(name string) { sum += m.Count(name) })
	var setters sync.WaitGroup
	for n := range 100 {
		setters.Go(func() {
			if err := m.Set(Values{"length": fmt.Sprint(n + 1)}); err != nil {
				t.Error(err)
			}
		})
	}
	if setters.Wait(); sum != 5050 {
		t.Errorf("the values seen add up to %d", sum)
	}
}
