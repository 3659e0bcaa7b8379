package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/statedir"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/load"
)

const asProgram = "SOAK_LOAD_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

// workspace runs soak-load in one folder.
type workspace struct {
	*testing.T
	dir string
	env []string
}

// newWorkspace has a path that is too long for a socket's address.
func newWorkspace(t *testing.T, env ...string) workspace {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), strings.Repeat("long ", 30))
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return workspace{t, dir, env}
}

func (w workspace) command(line string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		w.Fatal(err)
	}
	cmd := exec.Command(self, strings.Fields(line)...)
	cmd.Dir, cmd.Env = w.dir, append([]string{asProgram + "=1", "PATH=" + os.Getenv("PATH")}, w.env...)
	return cmd
}

// run fails the test unless the command exits with code, and says message on standard error.
func (w workspace) run(line string, code int, message string) (stdout, stderr string) {
	w.Helper()
	var out, errs bytes.Buffer
	cmd := w.command(line)
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run()
	if got := cmd.ProcessState.ExitCode(); got != code || !strings.Contains(errs.String(), message) {
		w.Errorf("%s: exit %d, want %d with %q:\n%s", line, got, code, message, &errs)
	}
	return out.String(), errs.String()
}

// start returns once the command has printed its first sample.
func (w workspace) start(line string) *testbed.Process {
	w.Helper()
	p := testbed.Start(w.T, w.command(line))
	p.Await(w.T, func() bool { return strings.Contains(p.Output(), "}\n") })
	return p
}

func decode[T any](w workspace, lines string) (all []T) {
	w.Helper()
	for line := range strings.Lines(lines) {
		var v T
		if err := json.Unmarshal([]byte(line), &v); err != nil {
			w.Fatalf("%v in %s", err, line)
		}
		all = append(all, v)
	}
	if len(all) == 0 {
		w.Fatal("nothing was printed")
	}
	return all
}

func lastSample(w workspace, lines string) event.Sample {
	w.Helper()
	samples := decode[event.Sample](w, lines)
	return samples[len(samples)-1]
}

func TestAScenarioSumsItsActivities(t *testing.T) {
	w := newWorkspace(t)
	out, stderr := w.run(`start type=diag alias=slow rate=0.01 cycles=50 run {"driver":"diag","cycles":"0..1K","threads":4} `+
		`wait ms=5 set slow threads=2 rate=unlimited await activity=slow start driver=diag cycles=7 waitmillis 1 status slow`, 0, "slow: finished")
	if last := lastSample(w, out); *last.Published != 1057 || *last.Failed != 0 || last.Consumed != nil || last.At.IsZero() {
		t.Errorf("got %s%s", out, stderr)
	}
}

func TestAnErrorStopsTheWholeScenario(t *testing.T) {
	w := newWorkspace(t)
	out, stderr := w.run("start driver=diag alias=other rate=1 run driver=diag erroroncycle=3 run driver=diag op=never", 1, "cycle 3: planted error")
	if *lastSample(w, out).Failed != 1 || strings.Contains(stderr, "never") {
		t.Errorf("got %s%s", out, stderr)
	}
}

func TestAWorkloadRunsInItsSequence(t *testing.T) {
	w := newWorkspace(t)
	file := "params: {driver: diag, cycles: 2}\nbindings: {n: Mod(3)}\nops:\n- {op: 'A{n}', ratio: 2}\n- B\n"
	if err := os.WriteFile(filepath.Join(w.dir, "mix.yaml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	w.run("run workload=mix.yaml cycles=4", 0, "mix: A0\nmix: B\nmix: A2\nmix: A0\n")
	w.run("run yaml=mix.yaml op=x", 2, "keep one")
}

func TestBadInputIsRefusedBeforeAnythingStarts(t *testing.T) {
	w := newWorkspace(t, "SOAK_BROKER=redis://127.0.0.1:1")
	for line, want := range map[string]string{
		"run driver=cql":                   `unknown driver "cql"`,
		"run cycles=5":                     "no driver is named",
		"run driver=diag thread=2":         `unknown parameter "thread"`,
		"run driver=diag op={who}x":        `unknown binding "who"`,
		"run driver=diag cycles=1e30":      "overflows",
		"run driver=diag rate=1 rate=2":    "given twice",
		"run driver=diag errors=shrug":     `"shrug"`,
		"run driver=diag seq=random":       `"random"`,
		"run driver=diag leak=threads":     "errorevery",
		"run driver=diag workload=no.yaml": "no.yaml",
		"run driver=nats":                  "add url=",
		"run driver=amqp url=x://u:s3cr@h": "amqp://",
		"run amqp://u:s3cr@h":              "unknown command",
		"stop b":                           `alias "b"`,
		"set a cycles=5":                   "cannot change",
		"set a threads=0":                  "thread count",
		"start driver=diag alias=a":        "started twice",
		"waitmillis soon":                  "how long",
		"--verbose":                        "verbose",
	} {
		for _, verb := range []string{"", "check "} {
			out, stderr := w.run(verb+"start driver=diag alias=a cycles=1 op=began "+line, 2, want)
			if out != "" || strings.Contains(stderr, "began") || strings.Contains(stderr, "s3cr") {
				t.Errorf("%s: printed %s%s", line, out, stderr)
			}
		}
	}
	w.run("check driver=diag op=began", 0, "")
	if left, _ := os.ReadDir(w.dir); len(left) != 0 {
		t.Errorf("left %v", left)
	}
}

func TestControlFromAnotherProcess(t *testing.T) {
	w := newWorkspace(t)
	named := w.start("run driver=diag alias=a rate=100 samples=50")
	killed := w.start("run driver=diag rate=100 samples=50")
	w.start("run driver=diag rate=100 samples=50")
	if info, err := os.Stat(filepath.Join(w.dir, statedir.Default, "activities")); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the sockets' folder: %v, %v", info, err)
	}
	w.run("run driver=diag alias=a", 2, "another process")
	w.run("set a stride=2", 2, "cannot change")
	w.run("stop b", 2, `alias "b"`)
	w.run("set a threads=3 rate=200", 0, "")

	_ = syscall.Kill(killed.PID, syscall.SIGKILL)
	testbed.Eventually(t, "the kill", killed.Exited)
	out, _ := w.run("status --json", 0, "")
	if all := decode[load.Status](w, out); len(all) != 2 || len(all[0].Slots) != 3 || all[0].Rate != "200" || all[1].Alias != "diag-2" {
		t.Errorf("got %s", out)
	}
	w.run("run driver=diag alias=diag cycles=1", 0, "")

	out, _ = w.run("--json stop a", 0, "")
	testbed.Eventually(t, "the stop", named.Exited)
	if final := decode[load.Status](w, out)[0]; final.State != load.Stopped || *lastSample(w, named.Output()).Published != final.Published {
		t.Errorf("got %s after %s", out, named.Output())
	}
}

func TestASoaksClientRunsUnderItsLock(t *testing.T) {
	w := newWorkspace(t)
	state := filepath.Join(w.dir, "state")
	lock, err := statedir.TakeLock(state)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Release()
	w.run("run driver=diag cycles=1 --state state", 2, "soak is already running")

	w.env = []string{"SOAK_CLIENT=worker", "SOAK_STATE=" + state, `SOAK_ACTIVITY={"driver":"diag","rate":"100","samples":"10"}`}
	w.run("check", 0, "")
	p := w.start("run")
	w.run("status worker", 0, "")
	_ = syscall.Kill(p.PID, syscall.SIGTERM)
	testbed.Eventually(t, "the end", p.Exited)
	if samples := decode[event.Sample](w, p.Output()); len(samples) < 2 || samples[0].Gauges["goroutines"] == 0 || samples[0].Gauges["heapLiveBytes"] == 0 {
		t.Errorf("got %s", p.Output())
	}
}

func TestChildrenDoNotInheritTheActivity(t *testing.T) {
	command, _ := json.Marshal([]string{"sh", "-c", `echo "got <$SOAK_ACTIVITY>" >&2; exit 1`})
	w := newWorkspace(t, fmt.Sprintf(`SOAK_ACTIVITY={"driver":"mcp","command":%q}`, command), "SOAK_BROKER=http://127.0.0.1:1")
	w.run("run", 2, "got <>")
}

func TestDriversAreListedAndDocumented(t *testing.T) {
	out, _ := newWorkspace(t).run("drivers", 0, "")
	manual, err := os.ReadFile("../../../docs/load-engine.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range drivers {
		for _, p := range append(d.AllParams(), load.Common...) {
			if !strings.Contains(out, d.Name+": ") || !strings.Contains(out, "  "+p.Name+" ") || !bytes.Contains(manual, []byte("`"+p.Name+"`")) {
				t.Errorf("%s of %s is not in both the list and the manual", p.Name, d.Name)
			}
		}
	}
}
