package launcher

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/journal"
	"github.com/soakctl/soakctl/launcher/keeper"
	"github.com/soakctl/soakctl/sampler/proc"
)

// The test binary is also the keeper, and the clients that a shell cannot be.
func TestMain(m *testing.M) {
	switch {
	case os.Args[0] == keeper.Name:
		os.Exit(keeper.Main())
	case len(os.Args) == 3 && os.Args[1] == "dial":
		conn, err := net.Dial("tcp", strings.TrimPrefix(os.Args[2], "tcp://"))
		if err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
		os.Exit(1)
	case len(os.Args) == 2 && os.Args[1] == "swell":
		var held [][]byte
		for range 200 {
			held = append(held, []byte(strings.Repeat("x", 1<<20)))
		}
		time.Sleep(time.Minute)
		os.Exit(len(held))
	}
	os.Exit(runWithPrograms(m))
}

func runWithPrograms(m *testing.M) int {
	dir, err := os.MkdirTemp("", "programs")
	if err == nil {
		defer os.RemoveAll(dir)
		err = os.Symlink(testBinary(), filepath.Join(dir, bus.Program(event.Launcher)))
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	programDir = func() (string, error) { return dir, nil }
	return m.Run()
}

func testBinary() string {
	path, _ := os.Executable()
	return path
}

// Pieces of shell script. Every client ends by itself, should a test fail to stop it.
const (
	sample = `echo '{"published":1,"consumed":1}'; `
	linger = `exec sleep 300`
)

func shell(name, script string) event.Client {
	return event.Client{Name: name, Command: []string{"sh", "-c", script}, Samples: true}
}

// afterGo waits until the test calls signal.
const afterGo = `while [ ! -e go ] && [ -d "$SOAK_STATE" ]; do sleep 0.02; done; `

func signal(t *testing.T, plan *event.Plan) { write(t, filepath.Join(plan.Workspace, "go"), "") }

func newPlan(t *testing.T, clients ...event.Client) *event.Plan {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	plan := &event.Plan{Workspace: dir, StateDir: filepath.Join(dir, ".chaos"), Clients: clients, Schedule: event.Schedule{StartupSeconds: 60}}
	must(t, os.Mkdir(plan.StateDir, 0o755))
	t.Cleanup(func() {
		for _, j := range journal.All(plan.StateDir) {
			must(t, newSite(plan).stop(context.Background(), j, "the test is over"))
		}
	})
	return plan
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o755))
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func idOf(s event.Started) proc.ID { return proc.ID{PID: s.PID, Start: s.Start} }

// noted waits for the pid that a client wrote to a file of the workspace.
func noted(t *testing.T, plan *event.Plan, name string) proc.ID {
	t.Helper()
	var process proc.Process
	testbed.Eventually(t, "a pid in "+name, func() bool {
		pid, _ := strconv.Atoi(strings.TrimSpace(read(filepath.Join(plan.Workspace, name))))
		var err error
		process, err = proc.Find(pid)
		return err == nil
	})
	return process.ID
}

func wantGone(t *testing.T, ids ...proc.ID) {
	t.Helper()
	for _, id := range ids {
		if id.Alive() {
			t.Errorf("process %d is still running", id.PID)
		}
	}
}

func awaitGone(t *testing.T, id proc.ID) {
	t.Helper()
	testbed.Eventually(t, "the process's end", func() bool { return !id.Alive() })
}

// stranger starts a process that the launcher did not.
func stranger(t *testing.T) proc.ID {
	process, err := proc.Find(testbed.Start(t, exec.Command("sleep", "300")).PID)
	must(t, err)
	return process.ID
}

func up(t *testing.T, plan *event.Plan) map[string]event.Started {
	t.Helper()
	started := map[string]event.Started{}
	must(t, Up(t.Context(), plan, func(s event.Started) { started[s.Client] = s }))
	return started
}

// run stands in for the bus: it keeps the stream, and can start the stage again.
type run struct {
	t     *testing.T
	plan  *event.Plan
	owner int
	stage bus.Stage
	// life ends when the stage is killed.
	life context.Context
	kill context.CancelFunc

	mu     sync.Mutex
	stream []event.Payload
}

const runID = "run-1"

func newRun(t *testing.T, plan *event.Plan, history ...event.Payload) *run {
	r := &run{t: t, plan: plan, owner: os.Getpid(), stream: history, kill: func() {}}
	r.restart()
	return r
}

func (r *run) restart() {
	r.kill()
	life, kill := context.WithCancel(r.t.Context())
	r.life, r.kill = life, kill
	r.stage = New(bus.Env{Plan: r.plan, Run: runID, Owner: r.owner, Publish: func(_ string, fact event.Payload) { r.publish(life, fact) }})
	for _, payload := range facts[event.Payload](r) {
		r.stage.Observe(event.Event{Data: payload})
	}
	must(r.t, r.stage.Resume(life))
}

func (r *run) publish(life context.Context, fact event.Payload) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if life.Err() == nil {
		r.stream = append(r.stream, fact)
	}
}

func (r *run) ask(command event.Command) (event.Reply, error) {
	reply, err := r.stage.Answer(r.life, command)
	if err == nil {
		r.publish(r.life, reply)
	}
	return reply, err
}

func (r *run) launch() []*event.Started {
	r.t.Helper()
	_, err := r.ask(&event.Launch{})
	must(r.t, err)
	return facts[*event.Started](r)
}

func (r *run) stop() []string {
	r.t.Helper()
	reply, err := r.ask(&event.Stop{})
	must(r.t, err)
	return reply.(*event.Stopped).Clients
}

// interrupt kills the stage in mid-command, as soon as a condition holds, and starts it again.
func (r *run) interrupt(command event.Command, when func() bool) {
	done := make(chan struct{})
	stage, life := r.stage, r.life
	go func() {
		defer close(done)
		_, _ = stage.Answer(life, command)
	}()
	r.t.Cleanup(func() { <-done })
	testbed.Eventually(r.t, "the moment to kill the stage", when)
	r.restart()
}

func (r *run) keeper() proc.ID {
	j, err := journal.Open(journal.Path(r.plan.StateDir, runID, ""))
	must(r.t, err)
	return j.Keeper.ID
}

func (r *run) killKeeper() {
	id := r.keeper()
	must(r.t, syscall.Kill(id.PID, syscall.SIGKILL))
	awaitGone(r.t, id)
}

func (r *run) awaitExit() *event.Exited {
	r.t.Helper()
	testbed.Eventually(r.t, "an exited event", func() bool { return len(facts[*event.Exited](r)) > 0 })
	return facts[*event.Exited](r)[0]
}

func facts[T event.Payload](r *run) (found []T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, payload := range r.stream {
		if fact, ok := payload.(T); ok {
			found = append(found, fact)
		}
	}
	return found
}
