package e2e

import (
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

// askConsole sends a body by POST, and otherwise uses GET.
func (w *workspace) askConsole(console, path, body string) (status int, answer string) {
	w.Helper()
	u, err := url.Parse(console)
	w.must(err)
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == ""]
	request, err := http.NewRequestWithContext(w.Context(), method, "http://"+u.Host+path, strings.NewReader(body))
	w.must(err)
	request.Header.Set("Authorization", "Bearer "+u.Query().Get("token"))
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	w.must(err)
	return response.StatusCode, string(text)
}

func (w *workspace) consoleRefuses(console, order string, reasons ...string) {
	w.Helper()
	status, answer := w.askConsole(console, "/api/start", order)
	if status < http.StatusBadRequest {
		w.Fatalf("%s was started", order)
	}
	w.contains(answer, reasons...)
}

func TestConsoleStartsWatchesStopsAndJudgesAgain(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, `
faults: reset
sampleSeconds: 0.5
launch:
  steady: {command: [echoclient]}
  leaky:  {command: [echoclient, -leak, 1]}
  spare:  {command: [echoclient]}`)
	console, address := w.console()
	page := w.browse(address).shows("none has run here").fitsAPhone()
	page.view("reports").shows("No reports yet")

	// A long soak, watched across a reload and a restart of the console, and then stopped.
	page.view("start").fill("cycles", "5000").fill("cycleSeconds", "0.5").click("Fast").click("spare").fitsAPhone()
	page.click("Start the soak").shows("RUNNING", "cycling · cycle", "/5000", " left", "steady", "leaky", "Descriptors", "Threads", "Memory")
	if plan := logged[*event.Plan](w)[0]; len(plan.Clients) != 2 || plan.Schedule.Fast || plan.Schedule.CycleSeconds != 0.5 {
		t.Errorf("the form started %+v", plan)
	}
	const leaked = "document.querySelector('.client .figure')?.textContent"
	page.until(leaked + " > " + strconv.Itoa(evaluate[int](page.until(leaked), "Number("+leaked+")")+2))
	_, metrics := w.askConsole(address, "/metrics", "")
	w.contains(metrics, "soakctl_running 1", `soakctl_client_descriptors{client="leaky"}`, `soakctl_client_recoveries_total{client="steady"}`)
	page.view("loads").shows("steady\trunning", "spare\tstopped").fitsAPhone()
	page.view("start").shows("so no soak can start").view("live").reload().shows("RUNNING")

	console.signal(syscall.SIGKILL).exits(-1)
	page.shows("The console does not answer")
	awaitLogged[*event.Close](w, len(logged[*event.Close](w))+1)
	console, again := w.console()
	if again != address {
		t.Fatalf("the console moved from %s to %s", address, again)
	}
	page.until("document.getElementById('offline').hidden")
	// The chart starts before the cycles, which is before this console did.
	page.do(chromedp.Focus(chromedp.CSS(".client .area")), chromedp.KeyEvent(kb.Home))
	page.until("/· (warmup|baseline)$/.test(document.querySelector('.readout').textContent)").fitsAPhone()
	page.click("Stop the soak").click("Stop it").shows("STOPPED", "no report")
	testbed.Eventually(t, "all but the console to end", func() bool { return len(w.processes()) == 1 })
	if reports := w.glob("reports/*"); len(reports) > 0 {
		t.Errorf("a stopped soak wrote %v", reports)
	}

	// A short one, started by keyboard, run to its verdict and judged again.
	page.click("Start a soak").click("spare").fill("cycles", "24"+kb.Enter)
	page.shows("1 of 2 clients failed (leaky)", "leaky: descriptor growth", "per recovery", "What leaked").click("Open the report")
	report := w.read("reports/*.json")
	page.click("Change a limit").fill("gate", "a").fill("descriptors", "100").fitsAPhone().click("Judge again")
	page.shows("FAILED as recorded, PASSED under these limits", "2 clients passed")
	page.fill("errorRate", "7"+kb.Enter).shows("rrorRate is a share from 0 to 1")
	page.click("Back to the recorded limits").shows("1 of 2 clients failed")
	if w.read("reports/*.json") != report {
		t.Error("judging again changed the report")
	}
	page.view("reports").shows("FAILED", "leaky: descriptor growth", "STOPPED").fitsAPhone()
	page.compare().shows("Two runs side by side", "B: descriptor growth").fitsAPhone()

	// One from the command line.
	run := w.start("run", "--cycles", "9999", "--clients", "spare")
	page.view("live").shows("RUNNING", "/9999").click("Stop the soak").click("Stop it").shows("STOPPED")
	run.exits(2)
	if text := page.text() + metrics + console.stderr.String(); strings.Contains(text, echoPassword) {
		t.Errorf("the password is in:\n%s", text)
	}
	console.signal(syscall.SIGINT).exits(0)
}

func TestConsoleSoakAndScenarioRefuseEachOther(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, "faults: reset\nlaunch: {one: {command: [echoclient]}, own: {activity: {driver: diag, rate: 10}}}")
	_, address := w.console()

	scenario := w.start("load", "run", "driver=diag", "alias=busy", "rate=10")
	testbed.Eventually(t, "the scenario among the loads", func() bool {
		_, loads := w.askConsole(address, "/api/loads", "")
		return strings.Contains(loads, `"alias":"busy"`)
	})
	w.consoleRefuses(address, "{}", "scenario is running")
	w.run(2, "run").says("scenario is running")
	scenario.signal(syscall.SIGTERM)
	_ = scenario.cmd.Wait()

	status, soak := w.askConsole(address, "/api/start", `{"fast": false, "warmupSeconds": 600}`)
	if status != http.StatusOK {
		t.Fatal(soak)
	}
	// The soak's own activity starts.
	awaitLogged[*event.Launched](w, 1)
	w.consoleRefuses(address, "{}", "soak is already running")
	w.run(2, "run").says("soak is already running")
	w.run(2, "load", "run", "driver=diag", "cycles=1").says("soak is already running")
	if status, _ := w.askConsole(address, "/api/stop", `{"run": "an earlier one"}`); status != http.StatusConflict {
		t.Errorf("stopping another run gave %d", status)
	}
	if status, answer := w.askConsole(address, "/api/stop", soak); status != http.StatusOK {
		t.Fatal(answer)
	}
	testbed.Eventually(t, "all but the console to end", func() bool { return len(w.processes()) == 1 })
	w.run(0, "load", "run", "driver=diag", "cycles=1")

	// A soak that is killed does not stay on show as running.
	killed := w.start("run", "--fast=false", "--warmup", "600")
	metricsSay := func(line string) {
		testbed.Eventually(t, line, func() bool {
			_, metrics := w.askConsole(address, "/metrics", "")
			return strings.Contains(metrics, line)
		})
	}
	metricsSay(`phase="warmup"`)
	w.must(killed.cmd.Process.Kill())
	metricsSay("soakctl_running 0")
	_, live := w.askConsole(address, "/api/live?seen=", "")
	w.contains(live, "no verdict and no report", "cut short")
	testbed.Eventually(t, "its loads to end", func() bool { return len(w.processes()) == 1 })
}

func TestConsoleChecksBeforeItStartsAnything(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	const clients = "launch: {one: {command: [touch, started, '${broker}']}}"
	nobody := "127.0.0.1:" + strconv.Itoa(testbed.FreePort(t))
	w.write("studio/soak.yaml", "broker: amqp://me:%s@%s\nmanagement: http://%[2]s\n%s", echoPassword, nobody, clients)
	w.env = append(w.env, "ACEMQ_STUDIO_DRILL_WORKSPACE="+w.path("studio"))
	_, address := w.console()
	for order, reason := range map[string]string{
		`{}`:                         "management",
		`{"faults": ["reset"]}`:      "broker at " + nobody + " does not answer",
		`{"faults": ["socket"]}`:     "broker at " + nobody + " does not answer",
		`{"faults": ["command"]}`:    `no fault "command"`,
		`{"clients": ["java"]}`:      `no client "java"`,
		`{"clients": ["one,java"]}`:  `no client "one,java"`,
		`{"clients": []}`:            "clients",
		`{"cycles": -1}`:             "cycles",
		`{"command": ["touch","x"]}`: `unknown field "command"`,
	} {
		w.consoleRefuses(address, order, reason)
	}
	if _, offer := w.askConsole(address, "/api/offer", ""); strings.Contains(offer, echoPassword) {
		t.Errorf("the password is in %s", offer)
	}

	// What only the run itself can find out reaches the page too.
	w.write("studio/soak.yaml", "broker: tcp://%s\n%s", testbed.Echo(t), clients)
	w.write("studio/reports", "a file, where the folder should be")
	w.consoleRefuses(address, "{}", "reports")
	w.write("studio/soak.yaml", "cycels: 3")
	w.consoleRefuses(address, "{}", "cycels")
	if left := append(w.glob("studio/started"), w.glob("studio/"+logPattern)...); len(left) > 0 {
		t.Errorf("a refused order left %v", left)
	}
	w.run(2, "console", "--workspace", "nowhere").says("is not a folder")
}

func TestConsoleShowsOldReportsNightsAndHostileNames(t *testing.T) {
	t.Parallel()
	const hostile = `</script><img src=x onerror=document.title='run'>`
	w := echoWorkspace(t, `
faults: reset
cycles: 3
gate: allowances
launch: {one: {command: [echoclient]}}
nightly: {dir: nights, legs: [{name: first}, {name: second, launch: {one: {command: [echoclient, -crash, 1]}}}]}`)
	w.run(1, "nightly", "-q")
	w.write("reports/soak-20250101-000000.md", "# Soak — 20250101-000000\n\n**FAILED**\n\n"+
		"| old | 43MB | 237MB | 29 | 29 | 10 | 10 | memory growth |\n\n## What failed\n\n- old resident memory grew %s\n", hostile)
	w.write("reports/soak-20250102-000000.json", "{%s", hostile)
	w.write("reports/soak-20250103-000000.json", `{"verdict": "PASSED", "summary": %q, "clients": [{"library": %[1]q, "verdict": %[1]q}],
		"series": {%[1]q: [[0, 5, 5, 5], [1, 6, 6, 6]]}}`, hostile)
	log, err := os.ReadFile(w.only("nights/*/first.events.jsonl"))
	w.must(err)
	w.write(".chaos/soak-20250104-<img src=x>.events.jsonl", "%s", strings.ReplaceAll(string(log), `"one"`, strconv.Quote(hostile)))

	_, address := w.console()
	page := w.browse(address)
	inert := func(texts ...string) {
		t.Helper()
		page.shows(texts...).fitsAPhone()
		if evaluate[bool](page, "document.images.length > 0 || document.title === 'run'") {
			t.Errorf("markup was heeded in:\n%s", page.text())
		}
	}
	inert("This is the newest", hostile)
	page.view("reports")
	inert("<img src=x>", hostile, "DAMAGED", "old: memory growth")
	page.compare()
	inert("CANNOT TELL", hostile)
	page.view("reports").click("2025-01-01")
	inert("old: memory growth", "43 MB → 237 MB", hostile, "cannot be judged again")
	page.view("reports").click("2025-01-02")
	inert("cannot be read", "Try again")

	page.view("nights")
	inert(filepath.Base(w.only("nights/2*")), "FAILED", "first", "passed", "second", "status 3")
	page.compare().shows("WORSE")
	page.view("nights").click("second").shows("one: process gone", "giving up on", "Change a limit")
}
