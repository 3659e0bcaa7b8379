package nightly

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// series makes a passed night of each value of one figure.
func series(kind event.Kind, values ...float64) (nights []Night) {
	for i, value := range values {
		nights = append(nights, Night{
			Date: time.Date(2026, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), Status: Passed,
			Legs: []Leg{{Name: "stdio", Status: Passed, Figures: []Figure{{Subject{"server", "node", kind}, value}}}},
		})
	}
	return nights
}

func store(t testing.TB, nights []Night) string {
	dir := t.TempDir()
	for _, night := range nights {
		folder := filepath.Join(dir, night.Date)
		must(t, os.Mkdir(folder, 0o755))
		must(t, record{Night: night}.write(folder))
		if night.Status != Running {
			must(t, mark(folder, night.Status))
		}
	}
	return dir
}

func TestCreeps(t *testing.T) {
	smoke := series(event.Memory, 10240, 11000, 12000, 13000, 14000)
	smoke[0].Legs[0].Schedule.DurationSeconds = 60
	for name, c := range map[string]struct {
		nights []Night
		want   string
	}{
		"five rises":         {series(event.Memory, 10240, 11000, 12000, 13000, 14336), "stdio: server node memory rose from 10 MB to 14 MB over 5 nights, since 2026-01-01"},
		"after a long calm":  {series(event.Threads, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 6, 7, 8, 9), "from 5 to 9"},
		"a step that stayed": {series(event.Descriptors, 5, 5, 5, 5, 5, 6, 6, 6, 6), "from 5 to 6"},
		"too few nights":     {nights: series(event.Memory, 10000, 20000, 30000)},
		"too little":         {nights: series(event.Memory, 10000, 10010, 10020, 10030, 10040, 10050)},
		"one bad night":      {nights: series(event.Latency, 1, 1, 1, 1, 1, 1, 90)},
		"falling":            {nights: series(event.Latency, 9, 8, 7, 5, 3, 2, 1)},
		"mended":             {nights: series(event.Threads, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 5, 5)},
		"another schedule":   {nights: smoke},
	} {
		got := creeps(c.nights)
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || !strings.Contains(got[0].String(), c.want)) {
			t.Errorf("%s: got %v, want %q", name, got, c.want)
		}
	}
}

func TestNoiseSeldomCreepsAndASlowRiseDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	count := func(perNight float64) (found int) {
		for range 500 {
			values := make([]float64, 60)
			for i := range values {
				values[i] = 50000 * (1 + perNight*float64(i) + 0.03*random.NormFloat64())
			}
			found += len(creeps(series(event.Memory, values...)))
		}
		return found
	}
	if noise, rise := count(0), count(0.003); noise > 10 || rise < 490 {
		t.Errorf("of 500 histories, %d level ones and %d rising ones creep", noise, rise)
	}
}

func TestHistoryTakesWhatItFinds(t *testing.T) {
	nights := series(event.Memory, 2048, 2048, 2048)
	nights[0].Commit = strings.Repeat("a", 40)
	nights[1].Status, nights[1].Legs[0].Status = Running, Running
	nights[2].Status, nights[2].Legs[0] = Failed, Leg{Name: "../stdio", Status: Failed, Reasons: []string{"it \x1b[2Jleaked"}}
	dir := store(t, nights)
	for _, name := range []string{"2025-12-30/PASSED", "2025-12-30/FAILED", "2025-12-30/" + recordName, "2025-12-31/photo.jpg", "notes/PASSED", "2026-01-01/stdio.md", "2026-01-03/stdio.md"} {
		must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	history, err := ReadHistory(dir)
	must(t, err)
	var text strings.Builder
	must(t, history.Write(&text))
	const want = `night result commit leg result memory descriptors threads p99 why
		2025-12-30 FAILED - - - - - - -
		2026-01-01 PASSED aaaaaaaaaa stdio PASSED 2 MB - - -
		2026-01-02 FAILED - stdio INCOMPLETE 2 MB - - - ` + cutShort + `
		2026-01-03 FAILED - ../stdio FAILED - - - - it \x1b[2Jleaked No figure`
	if words := func(s string) string { return strings.Join(strings.Fields(s), " ") }; !strings.HasPrefix(words(text.String()), words(want)) {
		t.Errorf("got:\n%s", &text)
	}
	if own, stray := history.Nights[1].Legs[0].Files, history.Nights[3].Legs[0].Files; own != (event.Files{Markdown: filepath.Join(dir, "2026-01-01/stdio.md")}) || stray != (event.Files{}) {
		t.Errorf("files: %+v and %+v", own, stray)
	}
	if green := lastGreen(history.Nights); green == nil || green.Commit != nights[0].Commit {
		t.Errorf("the last green night is %+v", green)
	}
	markUnmarked(history.Nights)
	if !exists(filepath.Join(dir, "2026-01-02/FAILED")) {
		t.Error("the night that the machine went down in has no marker")
	}
}

func TestTheLastGreenNightOutlastsItsFolder(t *testing.T) {
	green := &Green{Date: "2025-06-01"}
	if got := lastGreen([]Night{{Status: Failed, LastGreen: green}, {Status: Failed}}); got != green {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkHistoryOfAYear(b *testing.B) {
	dir := store(b, series(event.Memory, make([]float64, 365)...))
	for b.Loop() {
		if history, err := ReadHistory(dir); err != nil || len(history.Nights) != 365 {
			b.Fatal(len(history.Nights), err)
		}
	}
}
