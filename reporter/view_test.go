package reporter

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

func TestViewPutsEachFindingBesideItsChart(t *testing.T) {
	s, f := begin(t, testPlan("worker", "idle"))
	s.soak()
	view := f.View(s.verdict(finding("idle", event.Progress, event.StatusSuspect, "is slow"), leak("worker")))
	if view.Clients[0].Name != "worker" || view.Findings[0].Client != "worker" {
		t.Error("the failed client is not first")
	}
	plot := view.Findings[0].Plot
	wantEqual(t, fmt.Sprint(plot.Values, plot.Fit, *plot.Limit, *plot.Since), "[20 21 22 23 24 24] [NaN 21 22 23 24 24] 36 16")
	wantAll(t, fmt.Sprint(view.Findings[0].Facts), "{Rate +1 per recovery}", "{Since cycle 1}", "{Limit 36}", "{What leaked 4 sockets in CLOSE_WAIT}")
	wantEqual(t, view.Findings[1].Plot.Title, "Consumed")
}

func TestViewChartsTheProcessThatAFindingIsAbout(t *testing.T) {
	s, f := begin(t, testPlan("server"))
	for fds := range int64(3) {
		s.read(event.PhaseSteady, event.ClientReading{
			Client: "server", Usage: usage(2, 100+fds, 2), Tree: []event.Process{{Usage: usage(1, 100, 1)}, {Usage: usage(1, fds, 1)}},
		})
	}
	found := finding("server", event.Descriptors, event.StatusFailed, "grew")
	found.Process, found.PerHour = event.Child, new(3600.0)
	plot := f.View(s.verdict(found)).Findings[0].Plot
	wantEqual(t, fmt.Sprint(plot.Title, plot.Values, plot.Fit), "Descriptors of the child[0 1 2] [0 1 2]")
}

func TestAViewInMidRunChangesNoReport(t *testing.T) {
	s, calm := begin(t, testPlan("worker"))
	s.soak()
	s, watched := begin(t, testPlan("worker"))
	var notes []string
	s.each = func(e event.Event) {
		watched.Add(e)
		view := watched.View(nil)
		notes = append(notes, string(view.Outcome)+view.Clients[0].Notes)
	}
	s.soak()
	wantEqual(t, strings.Join(slices.Compact(notes), ", "), "no reading yet, running")
	want := written(t, calm, s.verdict())
	for extension, got := range written(t, watched, s.verdict()) {
		wantEqual(t, got, want[extension])
	}
}

// inBrowser gives the body of the HTML report once its script has run.
func inBrowser(t *testing.T, f *Fold, v *event.Verdict) string {
	chromium := testbed.Need(t, "chromium", "apt-get install chromium")
	written(t, f, v)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--enable-logging=stderr", "--dump-dom", "file://" + f.files.HTML,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var log strings.Builder
	cmd := exec.CommandContext(ctx, chromium, args...)
	cmd.Stderr = &log
	page, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &log)
	}
	wantNone(t, log.String(), "CONSOLE")
	return regexp.MustCompile(`(?s)<main>.*</main>`).FindString(string(page))
}

func TestThePageShowsMarkupAsText(t *testing.T) {
	f, v := markupRun(t)
	body := inBrowser(t, f, v)
	wantAll(t, body, `class="card finding"`, `class="chart"`, "<bdi>=&lt;/script&gt;&lt;img src=x")
	wantNone(t, regexp.MustCompile(`"[^"]*"`).ReplaceAllString(body, ""), "<img", "need JavaScript")
}
