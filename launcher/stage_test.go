package launcher

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

func TestStopEndsChildrenAndOrphans(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("a", `sleep 300 & echo $! > child; (sleep 300 & echo $! > orphan); `+sample+`wait`))
	r := newRun(t, plan)
	started := r.launch()
	child, orphan, keeperID := noted(t, plan, "child"), noted(t, plan, "orphan"), r.keeper()
	if stopped := r.stop(); !slices.Equal(stopped, []string{"a"}) {
		t.Errorf("stopped %v", stopped)
	}
	wantGone(t, idOf(*started[0]), child, orphan)
	awaitGone(t, keeperID)
	if exits := facts[*event.Exited](r); len(exits) > 0 {
		t.Errorf("a stop was reported as %+v", exits[0])
	}
}

func TestStageKilledInMidStopOfClientsThatIgnoreTERM(t *testing.T) {
	t.Parallel()
	const deaf = `trap 'echo >> $SOAK_CLIENT.terms' TERM; ` + sample + `for i in $(seq 3000); do sleep 0.1; done`
	plan := newPlan(t, shell("a", deaf), shell("b", deaf), shell("polite", sample+linger))
	r := newRun(t, plan)
	started := r.launch()
	terms := func(client string) string { return read(filepath.Join(plan.Workspace, client+".terms")) }
	r.interrupt(&event.Stop{}, func() bool { return terms("a") != "" && terms("b") != "" })
	if stopped := r.stop(); len(stopped) != 3 {
		t.Errorf("stopped %v", stopped)
	}
	for _, s := range started {
		wantGone(t, idOf(*s))
	}
	if exits := facts[*event.Exited](r); len(exits) > 0 || terms("a") != "\n" {
		t.Errorf("%d exits were reported, and a got %d TERMs", len(exits), len(terms("a")))
	}
}

func TestExitWhileTheStageIsDown(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("a", sample+afterGo+`echo last words >&2; exit 7`))
	r := newRun(t, plan)
	r.launch()
	r.kill()
	signal(t, plan)
	awaitGone(t, r.keeper())
	r.restart()
	exit := r.awaitExit()
	if exit.Code == nil || *exit.Code != 7 || exit.Tail[len(exit.Tail)-1] != "last words" {
		t.Errorf("got %+v", exit)
	}
	r.restart()
	r.stop()
	if n := len(facts[*event.Exited](r)); n != 1 {
		t.Errorf("got %d exited events", n)
	}
}

func TestExitJustBeforeStop(t *testing.T) {
	t.Parallel()
	r := newRun(t, newPlan(t, shell("a", sample+linger)))
	id := idOf(*r.launch()[0])
	must(t, syscall.Kill(id.PID, syscall.SIGKILL))
	awaitGone(t, id)
	r.stop()
	if exits := facts[*event.Exited](r); len(exits) != 1 || exits[0].Signal != "SIGKILL" || exits[0].Code != nil {
		t.Errorf("got %+v", exits)
	}
}

func TestStageKilledInMidLaunch(t *testing.T) {
	t.Parallel()
	const note = `echo $SOAK_CLIENT >> starts; `
	building := shell("a", sample+linger)
	building.Build = []string{"sh", "-c", note + afterGo}
	for name, c := range map[string]event.Client{"building": building, "starting": shell("a", note+afterGo+sample+linger)} {
		t.Run(name, func(t *testing.T) {
			plan := newPlan(t, c)
			starts := filepath.Join(plan.Workspace, "starts")
			r := newRun(t, plan)
			r.interrupt(&event.Launch{}, func() bool { return exists(starts) })
			signal(t, plan)
			started := r.launch()
			if len(started) != 1 || started[0].Adopted || read(starts) != "a\n" {
				t.Fatalf("started %+v after %q", started, read(starts))
			}
			r.stop()
			wantGone(t, idOf(*started[0]))
		})
	}
}

func TestFailedLaunchFailsAlikeAfterARestart(t *testing.T) {
	t.Parallel()
	r := newRun(t, newPlan(t, shell("good", sample+linger), shell("bad", "exit 4")))
	for range 2 {
		_, err := r.ask(&event.Launch{})
		wantError(t, err, "bad exited with status 4")
		r.restart()
	}
}

func TestOwnersDeath(t *testing.T) {
	t.Parallel()
	owner := stranger(t)
	var runs []*run
	for _, keep := range []bool{true, false} {
		plan := newPlan(t, shell("a", sample+linger))
		plan.Keep = keep
		r := newRun(t, plan)
		r.owner = owner.PID
		r.restart()
		r.launch()
		r.kill()
		runs = append(runs, r)
	}
	kept, dropped := runs[0], runs[1]
	must(t, syscall.Kill(owner.PID, syscall.SIGKILL))
	awaitGone(t, dropped.keeper())
	wantGone(t, idOf(*facts[*event.Started](dropped)[0]))
	if exists(newSite(dropped.plan).pidFile("a")) {
		t.Error("the pid file was left")
	}

	kept.restart()
	kept.stop()
	must(t, Release(t.Context(), kept.plan, runID))
	if !Status(kept.plan).Clients[0].Running {
		t.Error("a kept load was stopped")
	}
}

func TestReleaseWithoutTheKeeper(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("a", `(sleep 300 & echo $! > orphan); `+sample+linger), shell("b", sample+afterGo))
	r := newRun(t, plan)
	started := r.launch()
	orphan := noted(t, plan, "orphan")
	r.killKeeper()
	signal(t, plan)
	if exit := r.awaitExit(); exit.Client != "b" || exit.Code != nil {
		t.Errorf("got %+v", exit)
	}
	testbed.Eventually(t, "a notice", func() bool { return len(facts[*event.Notice](r)) == 1 })

	must(t, Release(t.Context(), plan, "run"))
	if !orphan.Alive() {
		t.Fatal("another run's load was stopped")
	}
	must(t, Release(t.Context(), plan, runID))
	wantGone(t, idOf(*started[0]), orphan)
}

func TestAdoptedClients(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("stays", sample+linger), shell("ends", sample+afterGo+`exit 5`))
	up(t, plan)
	watched := stranger(t)
	plan.Clients = append(plan.Clients, event.Client{Name: "pid", PID: watched.PID})
	r := newRun(t, plan)
	started := r.launch()
	signal(t, plan)
	if exit := r.awaitExit(); exit.Client != "ends" || exit.Code == nil || *exit.Code != 5 {
		t.Errorf("got %+v", exit)
	}
	stopped := r.stop()
	must(t, Release(t.Context(), plan, runID))
	if len(stopped) > 0 || !idOf(*started[0]).Alive() || !watched.Alive() || exists(newSite(plan).pidFile("pid")) {
		t.Errorf("stopped %v; adopted clients should be left as they were", stopped)
	}
}

func TestWatchedPIDEnds(t *testing.T) {
	t.Parallel()
	watched := stranger(t)
	r := newRun(t, newPlan(t, event.Client{Name: "pid", PID: watched.PID}))
	r.launch()
	must(t, syscall.Kill(watched.PID, syscall.SIGTERM))
	if exit := r.awaitExit(); exit.Client != "pid" {
		t.Errorf("got %+v", exit)
	}
}

func TestAdoptedClientIsBehindNoProxy(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("new", sample+linger), event.Client{Name: "old", PID: stranger(t).PID})
	plan.Faults.Kinds = event.NetworkFaults
	_, err := newRun(t, plan).ask(&event.Launch{})
	wantError(t, err, "old is already running", "no proxy")
	if exists(newSite(plan).output("new")) {
		t.Error("a client was started")
	}
}

func TestReadyAtAWatchedConnection(t *testing.T) {
	t.Parallel()
	proxy, other := netip.MustParseAddrPort(testbed.Echo(t)), testbed.Echo(t)
	launch := func(address string, seconds float64) error {
		// The shell stays as a wrapper, so the connection is a child's.
		plan := newPlan(t, event.Client{Name: "a", Command: []string{"sh", "-c", `"$0" dial "$1"; exit`, testBinary(), address}})
		plan.Broker, plan.Faults.Kinds, plan.Schedule.StartupSeconds = "tcp://"+other, event.NetworkFaults, seconds
		_, err := newRun(t, plan, &event.Armed{Proxies: map[string]netip.AddrPort{"a": proxy}}).ask(&event.Launch{})
		return err
	}
	must(t, launch("${broker}", 60))
	wantError(t, launch(other, 0.5), "a did not connect to its proxy", "--faults none")
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	c := shell("a", `echo "$ACEMQ_EXAMPLE_SECONDS $SOAK_CLIENT $SOAK_STATE $SOAK_BROKER $URL $(pwd)"; `+sample+linger)
	c.Env = map[string]string{"URL": "${broker}/${other}", "SOAK_CLIENT": "own"}
	plan := newPlan(t, c)
	plan.Broker = "amqp://broker.test"
	got, _, _ := strings.Cut(read(newRun(t, plan).launch()[0].Output), "\n")
	if want := fmt.Sprintf("0 own %s amqp://broker.test amqp://broker.test/${other} %s", plan.StateDir, plan.Workspace); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBrokerBehindAProxy(t *testing.T) {
	armed := &event.Armed{Proxies: map[string]netip.AddrPort{"a": netip.MustParseAddrPort("127.0.0.1:9")}}
	for broker, want := range map[string]string{
		"redis://cache":                 "redis://127.0.0.1:9",
		"amqp://u:p!@ss@mq:5672/%2f":    "amqp://u:p!@ss@127.0.0.1:9/%2f",
		"mqtt://[::1]:1883?id=a@b":      "mqtt://127.0.0.1:9?id=a@b",
		"postgres://db:db@db/db?x=db#y": "postgres://db:db@127.0.0.1:9/db?x=db#y",
	} {
		if got, err := brokerFor(&event.Plan{Broker: broker}, armed, "a"); got != want {
			t.Errorf("%s became %s (%v), want %s", broker, got, err, want)
		}
	}
}
