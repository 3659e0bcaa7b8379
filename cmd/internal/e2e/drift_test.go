package e2e

import (
	"flag"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

var fullSmoke = flag.Bool("full-smoke", false, "run the nightly's smoke test for its whole two minutes, with latency judged")

// buildMCPServers adds our own server, and the "everything" example of the official SDK.
var buildMCPServers = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-o", bin+"/", "./testdata/mcpserver",
		"github.com/modelcontextprotocol/go-sdk/examples/server/everything").CombinedOutput()
})

func mcpWorkspace(t *testing.T) *workspace {
	t.Helper()
	if out, err := buildMCPServers(); err != nil {
		t.Fatalf("%s%v", out, err)
	}
	return nightWorkspace(t)
}

// failedOnly insists on the client's one failure.
func (r report) failedOnly(client string, kind event.Kind) event.Finding {
	r.w.Helper()
	for _, f := range r.Findings {
		if f.Client == client && f.Kind != kind && f.Status == event.StatusFailed {
			r.w.Errorf("a second cause: %s", f.Message)
		}
	}
	return r.failed(client, kind)
}

// leaksAt insists on a steady leak in the server, at about a rate per second.
func (w *workspace) leaksAt(f event.Finding, perSecond float64) {
	w.Helper()
	if f.Process != event.Child || f.Shape != event.ShapeSustained || f.PerHour == nil || f.PerCall == nil ||
		math.Abs(*f.PerHour/3600/perSecond-1) > 0.5 {
		w.Errorf("want a steady leak of %g a second in the child, got: %s", perSecond, f.Message)
	}
}

func TestDriftNamesTheCause(t *testing.T) {
	t.Parallel()
	w := mcpWorkspace(t)
	var file strings.Builder
	for _, c := range [][2]string{
		{"healthy", "0s"}, {"crash", "7s"}, {"hang", "5s"}, {"errors", "0s"},
		{"descriptors", "0s"}, {"memory", "0s"}, {"step", "7s"}, {"slow", "7s"},
	} {
		fmt.Fprintf(&file, "  %s: {activity: {driver: mcp, rate: 30, samples: 2, command: mcpserver -fault %[1]s -after %s}}\n", c[0], c[1])
	}
	w.write("soak.yaml", "launch:\n%s", &file)
	// The other tests' load moves the latency, so it is judged apart and with room to spare.
	run := w.run(1, "run", "--gate", "drift", "--duration", "13", "--warmup", "2", "--sample-seconds", "0.5", "--latency-factor", "0", "--json")
	run.says("\nFAIL child_fd: ", "\nFAIL child_rss: ", "\nFAIL liveness: ", "the planted crash")
	r := run.report()
	r.passed("healthy", 0)
	r.failedOnly("crash", event.Liveness)
	r.failed("hang", event.Progress)
	r.failedOnly("errors", event.Errors)
	w.leaksAt(r.failedOnly("descriptors", event.Descriptors), 20)
	w.leaksAt(r.failedOnly("memory", event.Memory), 20*512)

	slow := w.run(1, "replay", w.only(logPattern), "--latency-factor", "4", "--json").says("\nFAIL p99_latency: ").report()
	for _, f := range []event.Finding{r.failedOnly("step", event.Descriptors), slow.failed("slow", event.Latency)} {
		if f.Shape != event.ShapeStep || f.SinceSeconds == nil || *f.SinceSeconds < 6.5 {
			t.Errorf("want a step after 7 s, got: %s", f.Message)
		}
	}
}

func TestDriftJudgesEachLifetimeUnderChurn(t *testing.T) {
	t.Parallel()
	w := mcpWorkspace(t)
	const client = "{activity: {driver: mcp, rate: 30, churn: 2.5, restart: true, command: mcpserver -fault %s}}"
	w.write("soak.yaml", "launch: {healthy: "+client+", leaky: "+client+"}", "none", "descriptors")
	// At this period alone, no server would be read more than twice.
	r := w.run(1, "run", "--gate", "drift", "--duration", "11", "--warmup", "1", "--sample-seconds", "2", "--latency-factor", "0", "--json").report()
	r.passed("healthy", 0)
	w.leaksAt(r.failedOnly("leaky", event.Descriptors), 20)
	if rows := strings.Count(w.read(".chaos/*.csv"), "\n") - 1; rows < 3 || rows > 6 {
		t.Errorf("the CSV has %d rows, want one a period", rows)
	}
}

func TestDriftRefusesTooFewReadingsBeforeItStarts(t *testing.T) {
	t.Parallel()
	w := nightWorkspace(t)
	w.env = append(w.env, "SOAK_DURATION=35")
	w.run(2, "run", "--gate", "drift", "--", "touch", "started").says("too few readings", "35 s with a warm-up of 30 s")
	if left := w.glob("*"); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestNightlySmokeTestAgainstTheOfficialServer(t *testing.T) {
	t.Parallel()
	w := mcpWorkspace(t)
	call, args := "tool: greet, arguments: {name: soak}", []string{"nightly"}
	w.env = append(w.env, "SOAK_DURATION=60", "SOAK_WARMUP=10", "SOAK_INTERVAL=5", "SOAK_NIGHTLY_REBUILD=0")
	if !*fullSmoke {
		w.env = append(w.env, "SOAK_DURATION=7", "SOAK_WARMUP=3", "SOAK_INTERVAL=0.5")
		// A Go server opens its poller at its first collection, which must come within this short warm-up too.
		w.env = append(w.env, "GOGC=10")
		call, args = call+", rate: 150, samples: 2", append(args, "--latency-factor", "0")
	}
	w.write("soak.yaml", `
gate: drift
nightly:
  rebuild: [["false"]]
  legs:
    - {name: stdio, launch: {server: {activity: {driver: mcp, command: everything, %s}}}}
    - {name: http, launch: {server: {activity: {driver: mcp, command: "everything -http %s", url: "http://%[2]s/mcp", %[1]s}}}}
`, call, fmt.Sprint("127.0.0.1:", testbed.FreePort(t)))
	w.run(0, args...)
	w.marked("PASSED")
	w.contains(w.read("nights/*/log.txt"), "\nPASS soak\n", "\nPASS soak-http\n")
	for _, leg := range []string{"stdio", "http"} {
		for _, kind := range []string{"events.jsonl", "md", "json", "html"} {
			w.only("nights/*/" + leg + "." + kind)
		}
		w.run(0, "replay", w.only("nights/*/"+leg+".csv"), "--warmup", "3", "--latency-factor", "0", "--allow-threads", "9", "--memory-factor", "2")
	}
}

func TestNightlyDropsIntoACMCPCheckout(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "make", "apt-get install make")
	w := mcpWorkspace(t)
	w.write("tests/soak/soak_driver.c", "")
	w.write("Makefile", `
all: ; mkdir -p examples && ln -s %[1]s examples/echo-server
clean: ; rm -f examples/echo-server tests/soak/*_driver tests/soak/echo_http_server
soak-build: ; ln -s %[1]s tests/soak/soak_driver
soak-http-build: ; ln -s %[1]s tests/soak/soak_http_driver && ln -s %[1]s tests/soak/echo_http_server
`, filepath.Join(bin, "mcpserver"))
	w.env = append(w.env, "SOAK_NIGHTLY_DIR=", "SOAK_DURATION=5", "SOAK_WARMUP=1", "SOAK_INTERVAL=0.5", "SOAK_OUT=elsewhere.csv")
	w.run(0, "nightly", "--latency-factor", "0")
	w.only(".cmcp-soak/*/PASSED")
	w.contains(w.read(".cmcp-soak/*/log.txt"), "$ make clean\n", "$ make\n", "$ make soak-build soak-http-build\n", "\nPASS soak\n", "\nPASS soak-http\n")
	for _, leg := range []string{"stdio", "http"} {
		header, rows, _ := strings.Cut(w.read(".cmcp-soak/*/"+leg+".csv"), "\n")
		w.contains(header, "elapsed_s,parent_rss_kb,parent_fd,parent_threads,child_rss_kb,child_fd,child_threads,calls,p50_us,p99_us")
		if strings.Count(rows, "\n") < 4 {
			t.Errorf("%s.csv has too few rows:\n%s", leg, rows)
		}
	}

	w.run(0, "run", "--gate", "drift", "--clients", "http", "--duration", "3", "--latency-factor", "0").says("\nPASS soak-http\n")

	// The driver gives up and exits 0, which cMCP's own gate passes.
	w.write("crashing", "#!/bin/sh\nexec mcpserver -fault crash -after 3s\n")
	w.startProgram("ln", "-sf", "../crashing", "examples/echo-server").exits(0)
	w.run(1, "run", "--gate", "drift", "--duration", "60").says("\nFAIL liveness: ", "the planted crash")
	w.run(1, "replay", "elsewhere.csv", "--warmup", "1").says("\nFAIL liveness: ")
}
