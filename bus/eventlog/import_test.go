package eventlog

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/soakctl/soakctl/bus/event"
)

// The first two rounds share a second, the third spans two, and the last lacks a client.
var tsv = strings.ReplaceAll(`epoch phase lang rss_kb fds threads published consumed connections
1767225600 baseline go 2000 14 16 10 9 2
1767225600 baseline ruby 4000 29 10 10 9 2
1767225600 baseline go 2000 14 16 11 10 2
1767225600 baseline ruby 4000 29 10 11 10 2
1767225630 cycling go 2100 0 16 50 -1 -1
1767225631 cycling ruby 4100 30 11 50 49 -1
1767225660 cycling go 2100 14 16 90 89 1
1767225660 cycling ruby 0 0 0 -1 -1 1
1767225720 final go 2100 14 16 99 98 1
`, " ", "\t")

const closes = "0\n2\n-1\n1\n"

const cMCP = `elapsed_s,parent_rss_kb,parent_fd,parent_threads,child_rss_kb,child_fd,child_threads,calls,p50_us,p99_us
5,2000,8,2,3000,5,6,100,60,3000
10,2000,8,2,-1,-1,-1,50,29,40
15,2000,8,2,0,0,1,0,0,0
20,0,0,0,0,0,0,-1,-1,-1
`

var base = event.Plan{
	Gate: event.Allowances, Limits: event.Limits{Threads: 3}, Clients: []event.Client{{Name: "preset"}},
	Faults: event.Faults{Kinds: event.NetworkFaults}, Schedule: event.Schedule{Cycles: 240, WarmupSeconds: 7, Readings: 1},
}

// imported saves a recording, and its counts if there are any, and imports it.
func imported(t testing.TB, name, text, counts string) ([]event.Event, error) {
	t.Helper()
	path := save(t, name, text)
	if counts != "" {
		must(t, os.WriteFile(closesBeside(path), []byte(counts), 0o600))
	}
	var events []event.Event
	err := Import(path, &base, collect(&events))
	return events, err
}

// story has a line for each event after the plan, less the commands.
func story(t *testing.T, events []event.Event) []string {
	t.Helper()
	var lines []string
	for _, e := range events[1:] {
		if e.Type != "read" {
			encoded, err := event.Encode(e)
			must(t, err)
			_, data, _ := strings.Cut(strings.TrimSuffix(string(encoded), "}"), `"data":`)
			lines = append(lines, fmt.Sprint(e.Elapsed, " ", e.Type, " ", strings.ReplaceAll(data, `"`, "")))
		}
	}
	return lines
}

func TestImportOfATSV(t *testing.T) {
	events, err := imported(t, "soak-20251231-235800.tsv", tsv, closes)
	must(t, err)
	got := events[0].Data.(*event.Plan)
	want := &event.Plan{
		Stamp: "20251231-235800", Imported: event.AceMQ, Gate: base.Gate, Limits: base.Limits,
		Files:    event.Files{TSV: got.Files.TSV, Closes: strings.Replace(got.Files.TSV, ".tsv", ".closes", 1)},
		Clients:  []event.Client{{Name: "go", Samples: true}, {Name: "ruby", Samples: true}},
		Faults:   event.Faults{Kinds: []event.FaultKind{event.FaultManagement}},
		Schedule: event.Schedule{Cycles: 4, CycleSeconds: 15, SampleSeconds: 30, WarmupSeconds: 7, CooldownSeconds: 60, Readings: 2},
	}
	if diff := cmp.Diff(want, got); diff != "" || got.Files.TSV == "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{
		"0 phase {name:baseline}",
		"0 census {answers:3,connections:2}",
		"0 reading {answers:3,phase:baseline,clients:[{client:go,rssKb:2000,fds:14,threads:16,published:10,consumed:9,samples:1},{client:ruby,rssKb:4000,fds:29,threads:10,published:10,consumed:9,samples:1}]}",
		"0 census {answers:6,connections:2}",
		"0 reading {answers:6,phase:baseline,clients:[{client:go,rssKb:2000,fds:14,threads:16,published:11,consumed:10,samples:2},{client:ruby,rssKb:4000,fds:29,threads:10,published:11,consumed:10,samples:2}]}",
		"0 phase {name:cycling}",
		"7.5 close {cycle:1,fault:management,began:7.5,remaining:0}",
		"22.5 close {cycle:2,fault:management,began:22.5,remaining:2}",
		"30 census {answers:12,unread:" + notRecorded + "}",
		"30 reading {answers:12,phase:cycling,cycle:2,clients:[{client:go,rssKb:2100,threads:16,unread:" + notRecorded + ",published:50,samples:3},{client:ruby,rssKb:4100,fds:30,threads:11,published:50,consumed:49,samples:3}]}",
		"37.5 close {cycle:3,fault:management,began:37.5}",
		"52.5 close {cycle:4,fault:management,began:52.5,remaining:1}",
		"60 census {answers:17,connections:1}",
		"60 reading {answers:17,phase:cycling,cycle:4,clients:[{client:go,rssKb:2100,fds:14,threads:16,published:90,consumed:89,samples:4},{client:ruby,gone:true,samples:3}]}",
		"60 phase {name:cooldown}",
		"120 phase {name:final}",
		"120 census {answers:22,connections:1}",
		"120 reading {answers:22,phase:final,cycle:4,clients:[{client:go,rssKb:2100,fds:14,threads:16,published:99,consumed:98,samples:5}]}",
		"120 judge {}",
	}, story(t, events)); diff != "" {
		t.Error(diff)
	}
}

func count(events []event.Event, kind event.Type) int {
	return len(slices.DeleteFunc(slices.Clone(events), func(e event.Event) bool { return e.Type != kind }))
}

func TestImportOfPartOfARun(t *testing.T) {
	without := func(rows string) string { return regexp.MustCompile(`.*`+rows+`.*\n`).ReplaceAllString(tsv, "") }
	for name, c := range map[string]struct {
		text, counts                       string
		readings, closes, notices, decides int
	}{
		"no .closes":        {tsv, "", 5, 0, 1, 1},
		"no final rows":     {without("final"), closes, 4, 4, 0, 0},
		"no cycling rows":   {without("cycling"), closes, 3, 4, 0, 1},
		"one row is absent": {without("630\tcycling\tgo"), closes, 5, 4, 0, 1},
	} {
		events, err := imported(t, "x.tsv", c.text, c.counts)
		must(t, err)
		got := []int{count(events, "reading"), count(events, "close"), count(events, "notice"), count(events, "judge")}
		if want := []int{c.readings, c.closes, c.notices, c.decides}; !slices.Equal(got, want) || events[0].Run != "20260101-000000" {
			t.Errorf("%s: run %s has %v readings, closes, notices and requests to judge, want %v", name, events[0].Run, got, want)
		}
	}
}

func TestImportOfACSV(t *testing.T) {
	events, err := imported(t, "stdio.csv", cMCP, "")
	must(t, err)
	got := events[0].Data.(*event.Plan)
	want := event.Schedule{WarmupSeconds: 7, Readings: 1, SampleSeconds: 5, DurationSeconds: 20}
	if got.Imported != event.CMCP || got.Schedule != want || len(got.Faults.Kinds) > 0 || len(got.Clients) != 1 || got.Files.CSV == "" {
		t.Errorf("the plan is %+v", got)
	}
	const parent = "{pid:1,rssKb:2000,fds:8,threads:2}"
	if diff := cmp.Diff([]string{
		"0 phase {name:steady}",
		"5 reading {answers:3,phase:steady,clients:[{client:stdio,rssKb:5000,fds:13,threads:8,processes:2,tree:[" + parent + ",{pid:2,rssKb:3000,fds:5,threads:6}],published:100,samples:1,p50Ms:0.06,p99Ms:3}]}",
		"10 reading {answers:5,phase:steady,clients:[{client:stdio,unread:" + notRecorded + ",processes:2,tree:[" + parent + ",{pid:2}],published:150,samples:2,p50Ms:0.029,p99Ms:0.04}]}",
		"15 reading {answers:7,phase:steady,clients:[{client:stdio,rssKb:2000,fds:8,threads:2,processes:1,published:150,samples:3}]}",
		"20 reading {answers:9,phase:steady,clients:[{client:stdio,gone:true,samples:3}]}",
		"20 judge {}",
	}, story(t, events)); diff != "" {
		t.Error(diff)
	}
}

func TestImportStopsAtTheFunctionsError(t *testing.T) {
	enough := errors.New("enough")
	for _, text := range []string{tsv, cMCP} {
		calls := 0
		err := Import(save(t, "x", text), &base, func(event.Event) error { calls++; return enough })
		if !errors.Is(err, enough) || calls != 1 {
			t.Errorf("%v after %d calls", err, calls)
		}
	}
}

func TestOriginGoesByTheHeader(t *testing.T) {
	for _, c := range []struct {
		name, text string
		want       event.Origin
		err        string
	}{
		{"saved.csv", tsv, event.AceMQ, ""},
		{"x.txt", cMCP, event.CMCP, ""},
		{"x.jsonl", line(1, "plan", `{"x":"`+strings.Repeat("x", MaxRow)+`"}`), "", ""},
		{"x.jsonl", plan, "", ""},
		{"x.tsv", "1\t2\n", "", "has no header"},
		{"x.closes", closes, "", "name the .tsv beside it"},
	} {
		got, err := OriginOf(save(t, c.name, c.text))
		if got != c.want || (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

// What is imported must be a log that reads back the same.
func FuzzImport(f *testing.F) {
	f.Add(tsv, closes)
	f.Add(cMCP, "")
	f.Add(strings.NewReplacer("\t", `";"`, "\n", "\"\r\"").Replace(`"`+tsv), "1.0\n")
	f.Fuzz(func(t *testing.T, text, counts string) {
		events, err := imported(t, "x.tsv", text, counts)
		if err != nil {
			if len(events) > 0 {
				t.Fatalf("%d events came before %v", len(events), err)
			}
			return
		}
		for i, e := range events {
			encoded, err := event.Encode(e)
			must(t, err)
			again, err := event.Decode(encoded)
			if err != nil || !reflect.DeepEqual(again, e) || e.Seq != uint64(i+1) || i > 0 && e.Elapsed < events[i-1].Elapsed {
				t.Fatalf("event %d is %s: %v", i+1, encoded, err)
			}
		}
	})
}
