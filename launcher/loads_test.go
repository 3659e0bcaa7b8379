package launcher

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/journal"
)

func TestUpAdoptStatusDown(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("a", `sleep 300 & echo $! > child; echo '{"published":5,"publishRate":2.5}'; wait`))
	s := newSite(plan)
	first := up(t, plan)["a"]
	child := noted(t, plan, "child")
	if got := read(s.pidFile("a")); first.Adopted || got != fmt.Sprintln(first.PID) {
		t.Fatalf("started %+v with pid file %q", first, got)
	}
	if again := up(t, plan)["a"]; !again.Adopted || again.PID != first.PID || again.Keeper != first.Keeper {
		t.Fatalf("a second up gave %+v, want to adopt %+v", again, first)
	}
	status := Status(plan).Clients[0]
	if !status.Running || *status.PID != first.PID || *status.PublishRate != 2.5 || status.ConsumeRate != nil || status.LastSampleAgeSeconds == nil {
		t.Fatalf("status is %+v", status)
	}
	keeperID := journal.All(plan.StateDir)[0].Keeper.ID

	results, err := Down(t.Context(), plan)
	must(t, err)
	if want := (Downed{Client: "a", PID: first.PID}); results[0] != want {
		t.Errorf("down gave %+v, want %+v", results[0], want)
	}
	wantGone(t, idOf(first), child)
	awaitGone(t, keeperID)
	if exists(s.pidFile("a")) || Status(plan).Clients[0].Running {
		t.Error("the client is still listed")
	}
}

func TestStatusOfNothing(t *testing.T) {
	got, err := json.Marshal(Status(&event.Plan{StateDir: "/none", Clients: []event.Client{{Name: "a"}}}))
	must(t, err)
	want := `{"state":"/none","clients":[{"client":"a","running":false,"pid":null,"lastSampleAgeSeconds":null,` +
		`"publishRate":null,"consumeRate":null,"samples":"/none/workload-a.jsonl"}]}`
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDownStopsOnlyTheNamedClients(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("a", sample+linger), shell("b", sample+linger))
	started := up(t, plan)
	plan.Clients = plan.Clients[:1]
	_, err := Down(t.Context(), plan)
	must(t, err)
	wantGone(t, idOf(started["a"]))
	if !idOf(started["b"]).Alive() {
		t.Error("b was stopped too")
	}
}

func TestPIDFilesOfOtherTools(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		text string
		age  time.Duration
		ours bool
	}{
		"plain":               {"%d\n", 0, true},
		"saved on Windows":    {"\uFEFF%d \r\n", 0, true},
		"older than its pid":  {"%d\n", time.Hour, false},
		"a process group":     {"-%d\n", 0, false},
		"not a number at all": {"pid %d", 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			plan := newPlan(t, event.Client{Name: "a"})
			path, process := newSite(plan).pidFile("a"), stranger(t)
			write(t, path, fmt.Sprintf(c.text, process.PID))
			must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-c.age)))
			if got := Status(plan).Clients[0].Running; got != c.ours {
				t.Errorf("running is %v", got)
			}
			results, err := Down(t.Context(), plan)
			must(t, err)
			if process.Alive() == c.ours || results[0].Stale == c.ours || exists(path) {
				t.Errorf("after down: alive %v, pid file %v, %+v", process.Alive(), exists(path), results[0])
			}
		})
	}
}

func TestAnInheritedSecretIsNotQuoted(t *testing.T) {
	t.Setenv("DB_PASSWORD", "hunter2")
	plan := newPlan(t, shell("a", `echo "cannot log in with $DB_PASSWORD"; exit 3`))
	wantError(t, Up(t.Context(), plan, nil), "cannot log in with ***")
}

func TestAnotherCommandOfTheSameNameIsNotAdopted(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, event.Client{Name: "sleep", Command: []string{"sleep", "300"}})
	kept := up(t, plan)["sleep"]
	if again := up(t, plan)["sleep"]; again.PID != kept.PID {
		t.Fatalf("the same command gave %+v, want to adopt %+v", again, kept)
	}
	plan.Clients[0].Command = []string{"sleep", "301"}
	wantError(t, Up(t.Context(), plan, nil), "another command", "loads down")
	if !idOf(kept).Alive() {
		t.Error("the kept load was stopped")
	}
}

func TestFailedUpStopsOnlyWhatItStarted(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("old", `for i in $(seq 3000); do `+sample+`sleep 0.1; done`))
	old := up(t, plan)["old"]
	bad := shell("bad", `printf 'cannot log in with %s\033[2J\n' "$DB_PASSWORD"; exit 3`)
	bad.Env = map[string]string{"DB_PASSWORD": "hunter2"}
	plan.Clients = append(plan.Clients, shell("good", sample+linger), bad)

	started := map[string]event.Started{}
	err := Up(t.Context(), plan, func(s event.Started) { started[s.Client] = s })
	wantError(t, err, "bad exited with status 3", "cannot log in with ***")
	if strings.ContainsAny(err.Error(), "\033") {
		t.Errorf("the error holds an escape: %q", err)
	}
	wantGone(t, idOf(started["good"]))
	if s := newSite(plan); !idOf(old).Alive() || !exists(s.pidFile("old")) || exists(s.pidFile("good")) || exists(s.pidFile("bad")) {
		t.Error("only the adopted client should be left")
	}
}

func TestEarlierOutputIsKeptAndIsNoFirstSample(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("a", `echo '{"level":"info"}'; `+linger))
	plan.Schedule.StartupSeconds = 0.3
	output := newSite(plan).output("a")
	const earlier = `{"published":1}` + "\n" + `{"published":2}`
	write(t, output, earlier)
	wantError(t, Up(t.Context(), plan, nil), "a wrote no sample within 0.3 s")
	if got := read(output); !strings.HasPrefix(got, earlier+"\n") {
		t.Errorf("the output is now %q", got)
	}
}

func TestRefusalsComeBeforeAnyStart(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]event.Client{
		`"no-such-program" is not on PATH`: {Command: []string{"no-such-program"}},
		"missing: no such file":            {Command: []string{"./missing"}},
		"write ./local":                    {Command: []string{"local"}},
		"its build":                        {Build: []string{"no-such-make"}, Command: []string{"./made"}},
		"nowhere does not exist":           {Dir: "nowhere", Command: []string{"sh"}},
		"no broker is set":                 {Command: []string{"sh", "${broker}"}},
		"no running process has the pid":   {PID: 1<<31 - 2},
		"has no launch.bad.command":        {},
	} {
		c.Name = "bad"
		plan := newPlan(t, shell("good", sample+linger), c)
		write(t, filepath.Join(plan.Workspace, "local"), "#!/bin/sh\n")
		wantError(t, Up(t.Context(), plan, nil), "bad", want)
		if exists(newSite(plan).output("good")) {
			t.Errorf("%s: a client was started", want)
		}
	}
}

func TestBuild(t *testing.T) {
	t.Parallel()
	c := event.Client{Name: "a", Dir: "src", Build: []string{"sh", "-c", "echo building; cp source made"}, Command: []string{"./made"}, Samples: true}
	plan := newPlan(t, c)
	source := filepath.Join(plan.Workspace, "src", "source")
	must(t, os.Mkdir(filepath.Dir(source), 0o755))
	wantError(t, Up(t.Context(), plan, nil), "a could not be built", "exit status 1", "build-a.log", "building")

	write(t, source, "#!/bin/sh\r\n")
	wantError(t, Up(t.Context(), plan, nil), "a could not be started", "CRLF")

	write(t, source, "#!/bin/sh\n"+sample+linger)
	if !idOf(up(t, plan)["a"]).Alive() || read(newSite(plan).buildLog("a")) != "building\n" {
		t.Error("the built client should run, and its log hold the last build")
	}
}

func TestInterruptedUpStopsItsBuild(t *testing.T) {
	t.Parallel()
	c := shell("a", sample+linger)
	c.Build = []string{"sh", "-c", "sleep 300 & echo $! > compiler; wait"}
	plan := newPlan(t, c)
	ctx, interrupt := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- Up(ctx, plan, nil) }()
	compiler := noted(t, plan, "compiler")
	interrupt()
	wantError(t, <-done, "canceled")
	wantGone(t, compiler)
}

func TestUpsAtOnceStartOneProcess(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("a", `echo $$ >> starts; for i in $(seq 3000); do `+sample+`sleep 0.1; done`))
	var ups sync.WaitGroup
	for range 4 {
		ups.Go(func() {
			if err := Up(t.Context(), plan, nil); err != nil {
				t.Error(err)
			}
		})
	}
	ups.Wait()
	if starts := strings.Fields(read(filepath.Join(plan.Workspace, "starts"))); len(starts) != 1 {
		t.Errorf("started %v", starts)
	}
}

func TestActivity(t *testing.T) {
	t.Parallel()
	dir, _ := programDir()
	goTool := testbed.Need(t, "go", "install Go")
	if out, err := exec.Command(goTool, "build", "-o", dir, "../cmd/soak-load").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	plan := newPlan(t, event.Client{Name: "a", Activity: map[string]string{"driver": "diag", "speed": "10"}, Samples: true})
	wantError(t, Up(t.Context(), plan, nil), "a cannot start", "speed")

	plan.Clients[0].Activity = map[string]string{"driver": "diag", "rate": "10"}
	up(t, plan)
	if status := Status(plan).Clients[0]; !status.Running || status.PublishRate == nil {
		t.Errorf("status is %+v", status)
	}
}
