package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

const echoPassword = "Xk29-echo-secret"

// echoWorkspace has a soak.yaml for a short, fast soak against an echo server. The format and its arguments add to the file.
func echoWorkspace(t *testing.T, format string, args ...any) *workspace {
	t.Helper()
	w := newWorkspace(t)
	w.write("soak.yaml", "broker: tcp://me:%s@%s\nfast: true\nwarmupSeconds: 1\ncooldownSeconds: 1\nfaultSeconds: 0.05\n%s\n",
		echoPassword, testbed.Echo(t), fmt.Sprintf(format, args...))
	return w
}

const oneClient = "launch: {one: {command: [echoclient]}}"

func TestDemo(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	report := w.run(0, "demo", "--workspace", ".", "--json").says("The demo worked").report()
	report.passed("healthy", 40)
	if rate := report.failed("leaky", event.Descriptors).PerRecovery; rate == nil || *rate < 0.9 || *rate > 1.1 {
		t.Errorf("findings: %+v", report.Findings)
	}
	w.replaysByteForByte(1)
}

func TestEachWayToFailIsToldApartFromAHealthyClient(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, `
stallSeconds: 4
launch:
  healthy: {command: [echoclient]}
  wrapped: {command: [sh, -c, 'echoclient -leak 1; exit']}
  crashes: {command: [echoclient, -crash, 4]}
  quits:   {command: [echoclient, -give-up, 3]}
  known:   {command: [echoclient, -leak, 1]}
knownUpstream: [{client: known, kind: descriptors, perRecovery: 1.2, plus: 4, why: reported upstream}]`)
	run := w.run(1, "run", "--cycles", "25", "--json").says("cycle", "/25")
	report := run.report()
	report.passed("healthy", 23)
	report.passed("known", 23)
	report.failed("wrapped", event.Descriptors)
	death := report.failed("crashes", event.Liveness)
	w.contains(death.Message+strings.Join(death.Output, "\n"), "status 3", "giving up on")
	if hang := report.failed("quits", event.Progress); hang.Fault != event.FaultOutage || !strings.Contains(hang.Message, "cycle 3") {
		t.Errorf("the client that never came back: %+v", hang)
	}
	w.contains(w.read("reports/*.md"), "## Known upstream", "reported upstream", "process gone", "descriptor growth (known)")
	w.keepsSecret(echoPassword, run)
	w.replaysByteForByte(1)
}

func TestAFastRunEndsEarlyOnlyForALeakThatOutlastsTheCoolDown(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, "faults: reset\nlaunch: {one: {command: [echoclient, -leak, 1]}}")
	w.run(1, "run", "--json").report().failed("one", event.Descriptors)
	if cycles := len(logged[*event.Close](w)); cycles > 40 {
		t.Errorf("it ran %d cycles", cycles)
	}
	// Limits that allow the leak do not make a pass of a run that was cut short for it.
	w.run(2, "replay", w.only(logPattern), "--gate", "allowances", "--allow-descriptors", "100").says("INCOMPLETE")

	w = echoWorkspace(t, "faults: reset\nlaunch: {one: {command: [echoclient, -leak, 1, -hold, 4s]}}")
	w.run(0, "run", "--json", "--cycles", "50", "--cooldown", "15").report().passed("one", 48)
}

func TestAProgramNeedsNoFileAndNoSamples(t *testing.T) {
	t.Parallel()
	w, server := newWorkspace(t), "tcp://"+testbed.Echo(t)
	quick := []string{"run", "--json", "--fast", "--cycles", "6", "--warmup", "1", "--cooldown", "1"}
	w.run(0, append(quick, "--", "echoclient", "-quiet", server)...).report().passed("echoclient", 6)
	w.run(0, append(quick, "--broker", server, "--name", "mine", "--", "echoclient", "-quiet", "${broker}")...).report().passed("mine", 6)

	other := w.startProgram(filepath.Join(bin, "echoclient"), "-quiet", server)
	pid := strconv.Itoa(other.cmd.Process.Pid)
	w.run(2, "run", "--pid", pid, "--broker", server).says("--faults socket")
	w.run(0, append(quick, "--pid", pid)...).report().passed("echoclient", 6)
	// Exit by our signal shows that the soak left it running.
	other.signal(syscall.SIGKILL).exits(-1)
}

func TestAClientThatNoFaultHitsIsUntested(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, "faults: command\nfaultCommand: ['true']\n"+oneClient)
	w.run(1, "run", "--json", "--cycles", "2").report().failed("one", event.Disturbance)
	w.run(0, "run", "--faults", "none", "--cycles", "4", "--cycle-seconds", "0.3")
}

func TestAStoppedRunKeepsItsLogAndWritesNoReport(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		w := echoWorkspace(t, oneClient)
		run := w.start("run")
		awaitLogged[*event.Recovery](w, 2)
		w.run(2, "run").says("already running")
		w.run(2, "load", "run", "driver=diag", "cycles=1").says("already running")
		run.signal(signal).exits(2).says("stopped")
		if left := append(w.glob("reports/*"), w.glob(".chaos/*.pid")...); len(left) > 0 || len(w.processes()) > 0 {
			t.Errorf("after %v: files %v, processes %v", signal, left, w.processes())
		}
		w.run(2, "replay", w.only(logPattern)).says("INCOMPLETE")
	}
}

func TestWatchGetsTheWholeRunAndAStuckOneDelaysNothing(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, oneClient)
	w.run(2, "watch").says("no soak is running")
	run := w.start("run", "--cycles", "40", "--quiet")
	awaitLogged[*event.Recovery](w, 1)
	plain, stuck := w.start("watch"), w.start("watch", "--json")
	testbed.Eventually(t, "the watcher's first event", func() bool { return stuck.stdout.String() != "" })
	stuck.signal(syscall.SIGSTOP)
	if out := run.exits(0).stdout.String(); strings.Contains(out, "/40") {
		t.Errorf("--quiet printed progress:\n%s", out)
	}
	plain.exits(0).says("PASSED")
	if got := stuck.signal(syscall.SIGCONT).exits(0).stdout.String(); got != w.read(logPattern) {
		t.Errorf("watch --json differs from the log:\n%s", got)
	}
}

func TestStandingLoadsAreAdoptedAndKept(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, "faults: socket\ncycles: 4\nlaunch: {up: {command: [echoclient]}, kept: {command: [echoclient]}}")
	w.run(0, "loads", "up", "--clients", "up")
	pid := w.read(".chaos/workload-up.pid")
	w.run(2, "run", "--faults", "reset").says("up", "proxy")
	w.run(0, "run", "--json").report().passed("up", 4)
	if len(w.glob(".chaos/*.pid")) != 1 || w.read(".chaos/workload-up.pid") != pid {
		t.Errorf("pid files: %v", w.glob(".chaos/*.pid"))
	}
	w.run(0, "run", "--keep")
	if status := w.run(0, "loads", "status", "--json").stdout.String(); strings.Count(status, "true") != 2 {
		t.Errorf("status: %s", status)
	}
	w.must(os.Remove(w.path("soak.yaml")))
	w.run(0, "loads", "down").says("up", "kept")
	w.awaitQuiet()
}

func TestABuildEndsWithAKilledLoadsUp(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, "launch: {one: {build: [sh, -c, 'sleep 600 & touch begun; wait'], command: [echoclient]}}")
	up := w.start("loads", "up")
	w.awaitFile("begun")
	up.signal(syscall.SIGKILL).exits(-1)
	w.awaitQuiet()
}

func TestAMissingOrMismatchedStageIsNamed(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, oneClient)
	// Another process makes the copy, so that no fork here inherits a program open for writing.
	w.startProgram("cp", "-R", bin, "bin").exits(0)
	soakctl := w.path("bin/soakctl")
	w.must(os.Remove(w.path("bin/soak-judge")))
	w.startProgram(soakctl, "run").exits(2).says("soak-judge is missing", "go build -o bin/ ./cmd/...")
	w.must(os.Symlink(filepath.Join(bin, "soak-sampler"), w.path("bin/soak-judge")))
	w.startProgram(soakctl, "run").exits(2).says("does not match", "go build -o bin/ ./cmd/...")
}
