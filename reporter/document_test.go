package reporter

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/web"
)

// gist is what a reader takes from a view.
func gist(view web.View) string {
	text := fmt.Sprintln(view.ID, view.Outcome)
	for _, f := range view.Findings {
		text += fmt.Sprintln(f.Client, f.Status, f.Note, f.Message)
	}
	for _, c := range view.Clients {
		text += fmt.Sprintln(c.Name, c.Status, c.Notes)
	}
	return text
}

func TestEachReportReadsBackAsTheRun(t *testing.T) {
	s, f := begin(t, testPlan("go", "_ruby"))
	s.soak()
	v := s.verdict(leak("go"), finding("_ruby", event.Threads, event.StatusFailed, "threads go up as a|b <i>&amp; \\* memory"))
	files, want := written(t, f, v), f.View(v)

	drawn, err := web.ReadPage([]byte(files[".html"]))
	if err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(drawn)
	whole, _ := json.Marshal(want)
	wantEqual(t, string(got), string(whole))

	fromJSON, err := ReadJSON([]byte(files[".json"]))
	if err != nil {
		t.Fatal(err)
	}
	view := fromJSON.View()
	wantEqual(t, gist(view), gist(want))
	wantEqual(t, fmt.Sprint(view.Findings[1].Plot.Values, *view.Findings[1].Plot.Limit), "[20 21 22 23 24 24] 36")

	fromMarkdown, err := ReadMarkdown([]byte("\ufeff" + strings.ReplaceAll(files[".md"], "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	view = fromMarkdown.View()
	wantEqual(t, gist(view)+view.Headline, gist(want)+want.Headline)
	wantAll(t, fmt.Sprint(view.Tables, view.About), "[go 42MB 43MB 20 24 10 10 descriptor growth]", "4 cycles, one every 15s", "low 5, high 6")
}

func TestAnotherToolsJSONIsRead(t *testing.T) {
	d, err := ReadJSON([]byte(`{"verdict": "FAILED", "cycles": "many", "failures": ["the ruby load is not running", "nothing was disturbed"],
		"clients": [{"library": "ruby", "verdict": "process gone", "rssBefore": "43MB", "rssAfter": "-"}],
		"series": {"ruby": [[0, 43, 29, 10], [1, 44, null, 10], [2, 0, 0, 0]], "stranger": [[0, 1, 1, 1]]}}`))
	if err != nil {
		t.Fatal(err)
	}
	view := d.View()
	wantAll(t, gist(view), "ruby failed process gone the ruby load is not running", "nothing was disturbed")
	wantEqual(t, fmt.Sprint(view.Clients[0].Times, view.Clients[0].Charts[0].Values), "[0 60 120] [29 NaN NaN]")
}

func TestAFileWithoutAVerdictIsNoReport(t *testing.T) {
	for _, text := range []string{"", "{}", "[]", `{"verdict": "fine"}`, `{"verdict": "PASSED"`, "# Soak\n\nIt has not **PASSED** yet."} {
		_, errJSON := ReadJSON([]byte(text))
		_, errMarkdown := ReadMarkdown([]byte(text))
		if errJSON == nil || errMarkdown == nil {
			t.Errorf("%q was read", text)
		}
	}
}

func TestAFailedRunSaysWhatItCouldHaveSeenInTheOthers(t *testing.T) {
	s, f := begin(t, testPlan("worker", "idle"))
	s.soak()
	v := s.verdict(leak("worker"))
	for i, smallest := range []float64{5, 0.2} {
		v.Clients[i].Trends = []event.Trend{{Kind: event.Descriptors, Per: event.PerRecovery, Detectable: &smallest}}
	}
	wantAll(t, summary(t, f, v, Terminal{}), "in the clients that did not fail, per recovery: descriptors +0.2.")
	wantNone(t, summary(t, f, s.verdict(leak("worker"), leak("idle")), Terminal{}), "smallest leak")
}

func TestAClientThatIsNotBackComesFirstInALiveView(t *testing.T) {
	s, f := begin(t, testPlan("a", "b"))
	s.read(event.PhaseCycling, reading("a", 1), reading("b", 1))
	s.send(&event.Overdue{Client: "b", Cycle: 3})
	wantAll(t, gist(f.View(nil)), "b suspect not back since cycle 3\na  running")
	s.send(&event.Recovery{Client: "b", Cycle: 3})
	wantAll(t, gist(f.View(nil)), "a  running\nb  running")
}
