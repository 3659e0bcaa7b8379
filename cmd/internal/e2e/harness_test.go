package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/eventlog"
	"github.com/soakctl/soakctl/deploy/testbed"
)

// bin holds the product's binaries and the test clients. testdata is absolute.
var bin, testdata string

func TestMain(m *testing.M) {
	flag.Parse()
	// These tests mostly wait, so more of them than there are cores can run at once.
	explicit := false
	flag.Visit(func(f *flag.Flag) { explicit = explicit || f.Name == "test.parallel" })
	if !explicit {
		_ = flag.Set("test.parallel", "6")
	}
	os.Exit(withBinaries(m.Run))
}

func withBinaries(run func() int) int {
	var err error
	if testdata, err = filepath.Abs("testdata"); err == nil {
		bin, err = os.MkdirTemp("", "soakctl-e2e")
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	defer os.RemoveAll(bin)
	// Some tests run the binaries as another user.
	_ = os.Chmod(bin, 0o755)
	build := exec.Command("go", "build", "-o", bin+"/", "../../...", "./testdata/echoclient")
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Printf("%s%v\n", out, err)
		return 1
	}
	return run()
}

// workspace is an empty folder to run soakctl in.
type workspace struct {
	*testing.T
	dir string
	// env is added to the environment of every command.
	env []string
}

// newWorkspace fails the test at its end if any process that was started in the workspace still runs.
func newWorkspace(t *testing.T) *workspace {
	t.Helper()
	w := &workspace{T: t, dir: t.TempDir()}
	w.env = []string{w.mark(), "GITHUB_STEP_SUMMARY=", "PATH=" + bin + ":" + os.Getenv("PATH")}
	t.Cleanup(func() {
		for _, p := range w.processes() {
			command, _ := p.Cmdline()
			t.Errorf("left running: %d %s", p.Pid, command)
			_ = p.Kill()
		}
	})
	return w
}

func (w *workspace) mark() string { return "E2E_WORKSPACE=" + w.dir }

// processes lists the live processes that descend from a command of this workspace.
func (w *workspace) processes() []*process.Process {
	all, _ := process.Processes()
	return slices.DeleteFunc(all, func(p *process.Process) bool {
		environment, _ := p.Environ()
		return !slices.Contains(environment, w.mark())
	})
}

// awaitQuiet waits until nothing runs in the workspace.
func (w *workspace) awaitQuiet() {
	w.Helper()
	testbed.Eventually(w.T, "every process to end", func() bool { return len(w.processes()) == 0 })
}

func (w *workspace) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

// write makes a file from a format and its arguments.
func (w *workspace) write(name, format string, args ...any) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), fmt.Appendf(nil, format, args...), 0o755))
}

func (w *workspace) glob(pattern string) []string {
	paths, _ := filepath.Glob(w.path(pattern))
	return paths
}

// only gives the path of the one file that matches the pattern.
func (w *workspace) only(pattern string) string {
	w.Helper()
	paths := w.glob(pattern)
	if len(paths) != 1 {
		w.Fatalf("%s matches %v, want one file", pattern, paths)
	}
	return paths[0]
}

func (w *workspace) read(pattern string) string {
	w.Helper()
	text, err := os.ReadFile(w.only(pattern))
	w.must(err)
	return string(text)
}

const logPattern = ".chaos/*.events.jsonl"

// events reads the workspace's one log, as far as it has been written.
func (w *workspace) events() (events []event.Event) {
	for _, path := range w.glob(logPattern) {
		_ = eventlog.Read(path, func(e event.Event) error {
			events = append(events, e)
			return nil
		})
	}
	return events
}

// logged lists the payloads of one type in the log.
func logged[P event.Payload](w *workspace) (payloads []P) {
	for _, e := range w.events() {
		if payload, ok := e.Data.(P); ok {
			payloads = append(payloads, payload)
		}
	}
	return payloads
}

// awaitLogged waits until the log has n events of one type.
func awaitLogged[P event.Payload](w *workspace, n int) []P {
	w.Helper()
	testbed.Eventually(w.T, fmt.Sprintf("%d events of type %T", n, *new(P)), func() bool { return len(logged[P](w)) >= n })
	return logged[P](w)
}

// command is a soakctl that has been started.
type command struct {
	w              *workspace
	cmd            *exec.Cmd
	stdout, stderr output
}

// output can be read while it is written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (w *workspace) start(args ...string) *command {
	w.Helper()
	return w.startProgram(filepath.Join(bin, "soakctl"), args...)
}

func (w *workspace) startProgram(program string, args ...string) *command {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), 9*time.Minute)
	c := &command{w: w, cmd: exec.CommandContext(ctx, program, args...)}
	c.cmd.Dir, c.cmd.Env = w.dir, append(os.Environ(), w.env...)
	c.cmd.Stdout, c.cmd.Stderr = &c.stdout, &c.stderr
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.cmd.Cancel = func() error { return c.cmd.Process.Signal(syscall.SIGTERM) }
	c.cmd.WaitDelay = 30 * time.Second
	w.must(c.cmd.Start())
	w.Cleanup(func() {
		cancel()
		_ = c.cmd.Wait()
	})
	return c
}

// run runs soakctl to its end, and insists on the exit code.
func (w *workspace) run(code int, args ...string) *command {
	w.Helper()
	return w.start(args...).exits(code)
}

// signal reaches the whole process group, as a terminal's Ctrl-C does.
func (c *command) signal(s syscall.Signal) *command {
	c.w.Helper()
	c.w.must(syscall.Kill(-c.cmd.Process.Pid, s))
	return c
}

// exits waits for the command. The code of one that a signal killed is -1.
func (c *command) exits(code int) *command {
	c.w.Helper()
	_ = c.cmd.Wait()
	if got := c.cmd.ProcessState.ExitCode(); got != code {
		c.w.Fatalf("%v: exit %d, want %d\n%s%s", c.cmd.Args[1:], got, code, &c.stdout, &c.stderr)
	}
	return c
}

// says insists that the command printed each text, on either stream.
func (c *command) says(texts ...string) *command {
	c.w.Helper()
	c.w.contains(c.stdout.String()+c.stderr.String(), texts...)
	return c
}

func (w *workspace) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// report is the part of the JSON report that these tests look at.
type report struct {
	w        *workspace
	Verdict  event.Outcome
	Findings []event.Finding
	Clients  []struct {
		Library    string
		Verdict    string
		Recoveries *int
	}
}

// report reads what a command with --json printed.
func (c *command) report() report {
	c.w.Helper()
	r := report{w: c.w}
	c.w.must(json.Unmarshal([]byte(c.stdout.String()), &r))
	return r
}

// failed insists that the client has a failure of the kind, and gives it.
func (r report) failed(client string, kind event.Kind) event.Finding {
	r.w.Helper()
	for _, f := range r.Findings {
		if f.Client == client && f.Kind == kind && f.Status == event.StatusFailed {
			return f
		}
	}
	r.w.Fatalf("%s has no failure of kind %s: %+v", client, kind, r.Findings)
	return event.Finding{}
}

// passed insists that the client has no failure, and at least so many confirmed recoveries.
func (r report) passed(client string, recoveries int) {
	r.w.Helper()
	for _, f := range r.Findings {
		if f.Client == client && f.Status == event.StatusFailed {
			r.w.Errorf("%s failed: %s", client, f.Message)
		}
	}
	got := -1
	for _, c := range r.Clients {
		if c.Library == client && c.Recoveries != nil {
			got = *c.Recoveries
		}
	}
	if got < recoveries {
		r.w.Errorf("%s has %d confirmed recoveries, want at least %d", client, got, recoveries)
	}
}
