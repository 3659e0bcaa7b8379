package e2e

import (
	"encoding/json"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

var needLeaker = builtOnce("leaker", "./testdata/leaker")

// leakerWorkspace is for a fast soak of leakers. The format and its arguments add to the file.
func leakerWorkspace(t *testing.T, format string, args ...any) *workspace {
	t.Helper()
	needLeaker(t)
	w := newWorkspace(t)
	w.write("soak.yaml", "broker: tcp://%s\nfast: true\nwarmupSeconds: 2\n"+format, append([]any{testbed.Echo(t)}, args...)...)
	return w
}

// flagged insists that the client has a finding of the kind, of any status, and gives it.
func (r report) flagged(client string, kind event.Kind) event.Finding {
	r.w.Helper()
	i := slices.IndexFunc(r.Findings, func(f event.Finding) bool { return f.Client == client && f.Kind == kind })
	if i < 0 {
		r.w.Fatalf("%s has no finding of kind %s: %+v", client, kind, r.Findings)
	}
	return r.Findings[i]
}

// trendOf gives the live verdict's figures for one resource.
func (w *workspace) trendOf(client string, kind event.Kind) event.Trend {
	w.Helper()
	for _, c := range logged[*event.Verdict](w)[0].Clients {
		if i := slices.IndexFunc(c.Trends, func(t event.Trend) bool { return t.Kind == kind }); c.Client == client && i >= 0 {
			return c.Trends[i]
		}
	}
	w.Fatalf("%s has no trend of kind %s", client, kind)
	return event.Trend{}
}

func (w *workspace) holds(ok bool, what string, got any) {
	w.Helper()
	if !ok {
		text, _ := json.Marshal(got)
		w.Errorf("want %s, got %s", what, text)
	}
}

func TestSmallLeaksAreFoundAndNamed(t *testing.T) {
	t.Parallel()
	w := leakerWorkspace(t, `
faults: reset
cycles: 60
cooldownSeconds: 4
launch:
  healthy:   {command: [leaker, -gauges]}
  warming:   {command: [leaker, -limit, 10, files]}
  filling:   {command: [leaker, -every, 3, -limit, 11, files]}
  stepping:  {command: [leaker, -every, 40, files]}
  files:     {command: [leaker, -every, 5, files]}
  threads:   {command: [leaker, -every, 4, threads]}
  children:  {command: [leaker, -every, 5, children]}
  memory:    {command: [leaker, memory]}
  garbage:   {command: [leaker, garbage]}
  clock:     {command: [leaker, clock]}
  gauged:    {command: [leaker, -gauges, goroutines]}
  scraped:   {command: [leaker, -metrics, '%[2]s', goroutines], metrics: {url: 'http://%[2]s/metrics', watch: [go_goroutines]}}
allowances: {memoryFactor: 4}
`, "127.0.0.1:"+strconv.Itoa(testbed.FreePort(t)))
	report := w.run(1, "run", "--json").report()

	for client, shape := range map[string]event.Shape{
		"healthy": event.ShapeFlat, "warming": event.ShapeWarmup, "filling": event.ShapePlateau, "stepping": event.ShapeStep,
	} {
		report.passed(client, 55)
		got := w.trendOf(client, event.Descriptors)
		w.holds(got.Shape == shape && got.Detectable != nil, string(shape)+" and the smallest visible leak", got)
	}

	files := report.failed("files", event.Descriptors)
	w.holds(files.Shape == event.ShapeSustained && *files.Low <= 0.2 && 0.2 <= *files.High, "a sustained 0.2 per recovery", files)
	w.contains(files.Detail, "/dev/null")
	w.contains(report.failed("children", event.Processes).Detail, "sleep")
	report.failed("gauged", "goroutines")
	report.failed("scraped", "go_goroutines")
	clock := report.failed("clock", event.Descriptors)
	w.holds(clock.Follows == "time" && clock.Fault == "", "growth that follows time", clock)

	report.passed("memory", 55)
	report.passed("garbage", 55)
	memory, garbage := report.flagged("memory", event.Memory), report.flagged("garbage", event.Descriptors)
	w.holds(garbage.Rule == "collected", "descriptors left to the collector", garbage)
	threads := report.failed("threads", event.Threads)
	if runtime.GOOS == "linux" {
		w.contains(threads.Detail, "pool-worker")
		w.contains(memory.Detail, "anonymous")
	}
}

func TestTheFaultThatCausesALeakIsNamed(t *testing.T) {
	t.Parallel()
	w := leakerWorkspace(t, "faults: [reset, handshake, close]\nfaultSeconds: 0.3\ncooldownSeconds: 1\ncycles: 30\nlaunch: {worker: {command: [leaker, handshakes]}}")
	leak := w.run(1, "run", "--json").report().failed("worker", event.Descriptors)
	w.holds(leak.Fault == event.FaultHandshake, "the handshake to be blamed", leak)
	w.contains(leak.Message, "descriptors per recovery", "only after handshake", "sockets")
}

func TestAPoolThatFreesIdleThreadsPassesAFastRun(t *testing.T) {
	t.Parallel()
	w := leakerWorkspace(t, "faults: reset\ncycles: 24\ncooldownSeconds: 20\nlaunch: {worker: {command: [leaker, -idle, 5s, -each, 8, pool]}}")
	w.run(0, "run", "--json").report().passed("worker", 22)
	coolDowns := slices.DeleteFunc(logged[*event.Phase](w), func(p *event.Phase) bool { return p.Name != event.PhaseCooldown })
	w.holds(len(coolDowns) > 1, "the cycles to resume after an early cool-down", coolDowns)
}
