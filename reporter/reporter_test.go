package reporter

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
)

func TestReplayEqualsTheStage(t *testing.T) {
	plan := testPlan("worker", "idle")
	plan.Files = filesIn(t.TempDir())
	live := NewStage(bus.Env{})
	replay := New(filesIn(t.TempDir()))
	defer replay.Close()
	s := &script{plan: plan, each: func(e event.Event) {
		live.Observe(e)
		line, err := event.Encode(e)
		if err != nil {
			t.Fatal(err)
		}
		if e, err = event.Decode(line); err != nil {
			t.Fatal(err)
		}
		replay.Add(e)
	}}
	s.send(plan)
	s.soak()
	if _, err := live.Answer(context.Background(), &event.Report{}); err == nil {
		t.Error("reported without a verdict")
	}
	v := s.verdict(leak("worker"))
	s.send(v)
	s.send(&event.Report{})
	reply, err := live.Answer(context.Background(), &event.Report{})
	if err != nil {
		t.Fatal(err)
	}
	s.now += 100
	s.send(&event.Notice{Message: "after the report"})

	replayed := written(t, replay, v)
	paths := reply.(*event.Reported).Files
	if len(paths) != len(formats) {
		t.Fatalf("wrote %v", paths)
	}
	for _, path := range paths {
		if data, _ := os.ReadFile(path); string(data) != replayed[filepath.Ext(path)] {
			t.Errorf("%s differs from its replay", filepath.Base(path))
		}
	}
	if !maps.Equal(replayed, written(t, replay, v)) {
		t.Error("a second writing differs from the first")
	}
}

func TestJSON(t *testing.T) {
	s, f := begin(t, testPlan("worker"))
	s.soak()
	s.read(event.PhaseFinal, event.ClientReading{Client: "worker", Usage: event.Usage{RSSKB: new(int64(2048))}})
	v := s.verdict(leak("worker"))
	text := written(t, f, v)[".json"]
	var d Document
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(d.Source, d.Verdict, d.Settled, d.Report, d.Readings, d.Failures, d.Clients[0].RSSAfter, *d.Clients[0].Recoveries, *d.Findings[0].PerRecovery)
	wantEqual(t, got, "framework FAILED low 5, high 6 reports/s.md .chaos/s.tsv [worker leaks 1.00 descriptors per recovery] 43MB 4 1\n")
	points := d.Series["worker"]
	if len(points) != 7 || points[1] != (Point{0.267, 42.969, 21, 10}) || !math.IsNaN(points[6][2]) {
		t.Errorf("series %v", points)
	}
	wantAll(t, text, `"known": []`, "2,null,null]")

	v.Clients[0].Recoveries = nil
	wantAll(t, written(t, f, v)[".json"], `"recoveries": null`)
}

func TestAnIncompleteRunIsNeverShownAsAPass(t *testing.T) {
	for _, clients := range [][]string{nil, {"worker"}} {
		s, f := begin(t, testPlan(clients...))
		v := s.verdict()
		v.Outcome, v.Reason = event.Incomplete, "the log ends early"
		files := written(t, f, v)
		wantAll(t, files[".md"], "\n**INCOMPLETE**\n", "the log ends early")
		wantAll(t, files[".xml"], `errors="1"`)
		wantNone(t, files[".md"]+files[".json"]+summary(t, f, v, Terminal{}), "PASS", "clean")
		if !json.Valid([]byte(files[".json"])) {
			t.Error(files[".json"])
		}
	}
}

func TestEveryReportTellsOfTheHarness(t *testing.T) {
	s, f := begin(t, testPlan("worker"))
	s.soak()
	for i := range 3 * maxIncidents {
		s.send(&event.Notice{Message: fmt.Sprint("notice ", i/2)})
	}
	s.sendFrom("conductor@far", 0, &event.Restart{Stage: event.Sampler, Reason: "killed"})
	s.send(&event.Lost{Host: "far", Reason: "silent"})
	v := s.verdict()
	v.Clients[0].Trends = []event.Trend{{Kind: event.Descriptors, Per: event.PerRecovery, Detectable: new(0.025)}}
	files := written(t, f, v)
	job := filepath.Join(t.TempDir(), "job")
	for range 2 {
		if err := f.AppendJobSummary(job, v); err != nil {
			t.Fatal(err)
		}
	}
	appended, _ := os.ReadFile(job)
	if n := strings.Count(string(appended), ": PASSED\n"); n != 2 {
		t.Errorf("%d summaries after two runs", n)
	}
	for _, text := range []string{files[".md"], files[".json"], files[".html"], files[".xml"], string(appended), summary(t, f, v, Terminal{})} {
		wantAll(t, text, "notice 0 (2 times)", "50 more such events", "the sampler@far was restarted: killed", "the agent far was lost: silent",
			"could have seen, per recovery: descriptors +0.025. In threads and memory")
	}
}

func TestDriftLines(t *testing.T) {
	for _, c := range []struct {
		leg, client string
		imported    event.Origin
		findings    []event.Finding
		want        string
	}{
		{leg: "stdio", client: "server", want: "PASS soak"},
		{leg: "http", client: "server", want: "PASS soak-http"},
		{client: "httpd", want: "PASS soak"},
		{client: "http-churn", imported: event.CMCP, want: "PASS soak-http"},
		{client: "s", findings: []event.Finding{{Kind: event.Memory, Process: event.Child}}, want: "FAIL child_rss: s grew"},
		{client: "s", findings: []event.Finding{{Kind: event.Descriptors, Process: event.Parent}}, want: "FAIL parent_fd: s grew"},
		{client: "s", findings: []event.Finding{{Kind: event.Threads}}, want: "FAIL parent_threads: s grew"},
		{client: "s", findings: []event.Finding{{Kind: event.Latency}}, want: "FAIL p99_latency: s grew"},
		{client: "s", findings: []event.Finding{{Kind: event.Errors}}, want: "FAIL errors: s grew"},
	} {
		plan := testPlan(c.client)
		plan.Gate, plan.Leg, plan.Imported = event.Drift, c.leg, c.imported
		s, f := begin(t, plan)
		for i := range c.findings {
			c.findings[i].Client, c.findings[i].Status, c.findings[i].Message = "s", event.StatusFailed, "s grew"
		}
		text := summary(t, f, s.verdict(c.findings...), Terminal{Colour: true})
		wantAll(t, text, "\n"+c.want+"\n")
		if len(c.findings) > 0 {
			wantNone(t, text, "PASS")
		}
	}
}

func TestSummaryFitsItsWindow(t *testing.T) {
	plan := testPlan("worker", "idle")
	plan.Schedule.Cycles = 240
	s, f := begin(t, plan)
	s.soak()
	for _, width := range []int{40, 80, 100, 200} {
		text := summary(t, f, s.verdict(leak("worker")), Terminal{Width: width})
		wantAll(t, strings.ReplaceAll(text, "\n  ", " "), "▁", "█ 20→24", "failed: worker leaks", "FAILED: 1 of 2 clients failed (worker) over 240 cycles\n")
		wantNone(t, text, "\x1b")
		for line := range strings.SplitSeq(text, "\n") {
			if utf8.RuneCountInString(line) > width {
				t.Errorf("wider than %d: %s", width, line)
			}
		}
	}
}

const markup = "</script><img src=x onerror=alert(1)>]]>|\t=1\n\x1b[2J\u202e\x00"

// markupRun has markup wherever a user's text can stand.
func markupRun(t *testing.T) (*Fold, *event.Verdict) {
	name := "=" + markup
	plan := testPlan(name)
	plan.Leg, plan.Files.TSV = markup, "/ws/`"+markup
	s, f := begin(t, plan)
	s.soak()
	gauged := reading(name, 1)
	gauged.Gauges = map[string]float64{markup: 1}
	s.read(event.PhaseFinal, gauged)
	s.send(&event.Notice{Message: markup})
	found := finding(name, markup, event.StatusFailed, markup)
	found.Detail, found.Output = markup, []string{markup}
	return f, s.verdict(found)
}

func TestUsersTextStaysText(t *testing.T) {
	f, v := markupRun(t)
	files := written(t, f, v)
	for _, text := range []string{files[".md"], files[".xml"], files[".tsv"], summary(t, f, v, Terminal{})} {
		wantNone(t, text, "\x1b", "\u202e", "\x00")
	}
	wantNone(t, rendered(t, files[".md"])+rendered(t, f.judged(v).jobSummary())+files[".html"]+files[".xml"], "<img")
	for line := range strings.Lines(files[".tsv"]) {
		if cells := strings.Split(line, "\t"); len(cells) != 9 || cells[2][0] == '=' {
			t.Errorf("row %q", line)
		}
	}
	var junit junitSuites
	if err := xml.Unmarshal([]byte(files[".xml"]), &junit); err != nil || junit.Failures != 1 {
		t.Fatalf("%v in %s", err, files[".xml"])
	}
	wantAll(t, junit.Suite.Cases[0].Failure.Text, "<img src=x onerror=alert(1)>]]>")
}

func TestNothingIsLeftBehindWithoutAReport(t *testing.T) {
	s, f := begin(t, testPlan("worker"))
	s.soak()
	if entries, err := os.ReadDir(filepath.Dir(f.files.TSV)); err != nil || len(entries) > 0 {
		t.Errorf("found %v, %v", entries, err)
	}
}

func TestAFileThatCannotBeWrittenSparesTheOthers(t *testing.T) {
	dir := t.TempDir()
	obstacle := filepath.Join(dir, "file")
	if err := os.WriteFile(obstacle, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	files := event.Files{TSV: filepath.Join(obstacle, "s.tsv"), Markdown: filepath.Join(dir, "s.md")}
	f := New(files)
	s := &script{plan: testPlan("worker"), each: f.Add}
	s.send(s.plan)
	s.soak()
	// Rows were lost while the folder was missing, so its return mends nothing.
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	paths, err := f.WriteFiles(s.verdict())
	if !slices.Equal(paths, []string{files.Markdown}) || err == nil {
		t.Fatalf("wrote %v, %v", paths, err)
	}
	wantAll(t, err.Error(), files.TSV, "not a directory", "soakctl replay")
	if entries, _ := os.ReadDir(obstacle); len(entries) > 0 {
		t.Errorf("left %v", entries)
	}
}

func manyClients(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("client-%04d", i))
	}
	return names
}

func TestMemoryIsBounded(t *testing.T) {
	heap := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	for _, clients := range []int{1, 1000} {
		before := heap()
		plan := testPlan(manyClients(clients)...)
		plan.Schedule.Cycles = 600_000 / clients
		s, f := begin(t, plan)
		s.soak()
		if held := heap() - before; held > 20<<20 {
			t.Errorf("%d clients hold %d MB", clients, held>>20)
		}
		chart := f.View(nil).Clients[0].Charts[0]
		if top := slices.Max(chart.Values); len(chart.Values) > viewRows || top != float64(20+plan.Schedule.Cycles) {
			t.Errorf("%d points up to %v", len(chart.Values), top)
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	f := New(event.Files{})
	f.Add(event.Event{Data: testPlan("worker")})
	r := &event.Reading{Phase: event.PhaseCycling, Clients: []event.ClientReading{reading("worker", 20)}}
	for b.Loop() {
		r.To++
		f.Add(event.Event{Elapsed: float64(r.To), Source: "sampler", Data: r})
	}
}

func TestLatencyWithoutABaselineIsShownOverall(t *testing.T) {
	s, f := begin(t, testPlan("early", "late"))
	s.soak()
	v := s.verdict()
	v.Clients[0].P99Ms = &event.Level{Before: 2, After: 4, Median: 3, Low: 2, High: 4}
	v.Clients[1].P99Ms = &event.Level{Median: 9, Low: 7, High: 11}
	wantAll(t, summary(t, f, v, Terminal{}), "early: p99 latency 2 ms → 4 ms", "late: p99 latency 9 ms overall")
	for _, text := range written(t, f, v) {
		wantNone(t, text, " 0 ms", `"0 ms`)
	}
}
