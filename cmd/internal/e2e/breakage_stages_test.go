package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/sampler/proc"
)

var killRounds = flag.Int("kill-rounds", 4, "how many runs lose a random stage at a random moment")

// threeKinds has a client that passes, one that leaks and one that dies.
const threeKinds = `
cycles: 24
launch:
  healthy: {command: [echoclient]}
  leaky:   {command: [echoclient, -leak, 1]}
  crashes: {command: [echoclient, -crash, 9]}`

const threeKindsFailures = "crashes:liveness leaky:descriptors"

func TestEachStageIsReplacedWhenItDiesOrHangs(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal syscall.Signal
		reason string
	}{
		"killed": {syscall.SIGKILL, "signal: killed"},
		"hung":   {syscall.SIGSTOP, "it hung"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := echoWorkspace(t, "%s", threeKinds)
			run := w.start("run", "--json", "--cycles", "30")
			for i, stage := range []string{"launcher", "reporter", "judge", "sampler", "faulter"} {
				awaitLogged[*event.Close](w, 2*(i+1))
				run.signalStage(stage, c.signal)
			}
			report := run.exits(1).report()
			if got := report.failures(); got != threeKindsFailures {
				t.Errorf("the failures are %q: %+v", got, report.Findings)
			}
			report.passed("healthy", 26)
			w.contains(report.failed("crashes", event.Liveness).Message, "status 3")
			restarts := logged[*event.Restart](w)
			for _, stage := range stages {
				if !slices.ContainsFunc(restarts, func(r *event.Restart) bool {
					return string(r.Stage) == stage && strings.Contains(r.Reason, c.reason)
				}) {
					t.Errorf("the log has no restart of the %s for %q", stage, c.reason)
				}
				w.contains(w.read("reports/*.md"), "the "+stage+" was restarted")
			}
			w.hasNoDoubles()
			w.replaysByteForByte(1)
		})
	}
}

func TestKillingARandomStageAtARandomMomentChangesNoVerdict(t *testing.T) {
	t.Parallel()
	calm := echoWorkspace(t, "%s", threeKinds)
	if got := calm.run(1, "run", "--json").report().failures(); got != threeKindsFailures {
		t.Fatalf("the undisturbed run's failures are %q", got)
	}
	// A moment is a place in the log, so that it falls within the run on a machine of any speed.
	// Each phase has an equal chance, as the short ones have the rare paths.
	lengths := phaseLengths(calm.events())
	for round := range *killRounds {
		t.Run(fmt.Sprint(round+1), func(t *testing.T) {
			t.Parallel()
			for {
				phase := rand.IntN(len(lengths))
				if killOneStage(t, stages[rand.IntN(len(stages))], phase, rand.IntN(lengths[phase])) {
					return
				}
				t.Log("the run ended first")
			}
		})
	}
}

// phaseLengths counts the events of each phase so far.
func phaseLengths(events []event.Event) (lengths []int) {
	for _, e := range events {
		if e.Type == "phase" {
			lengths = append(lengths, 0)
		}
		if len(lengths) > 0 {
			lengths[len(lengths)-1]++
		}
	}
	return lengths
}

// killOneStage reports whether the run was still there to be disturbed.
func killOneStage(t *testing.T, stage string, phase, after int) bool {
	w := echoWorkspace(t, "%s", threeKinds)
	run := w.start("run", "--json")
	// Before the plan, a process of the stage's name may only be telling its version.
	awaitLogged[*event.Plan](w, 1)
	victim := run.awaitStage(stage)
	testbed.Eventually(t, "the moment", func() bool {
		lengths := phaseLengths(w.events())
		return len(lengths) > phase+1 || len(lengths) > phase && lengths[phase] > after || run.ended()
	})
	time.Sleep(rand.N(20 * time.Millisecond))
	if victim.Alive() {
		_ = syscall.Kill(victim.PID, syscall.SIGKILL)
	}
	report := run.exits(1).report()
	if got := report.failures(); got != threeKindsFailures {
		t.Errorf("with the %s killed %d events into phase %d, the failures are %q: %+v", stage, after, phase, got, report.Findings)
	}
	report.passed("healthy", 20)
	w.hasNoDoubles()
	if reports := w.glob("reports/*"); len(reports) != 3 {
		t.Errorf("the reports are %v", reports)
	}
	var name event.PhaseName
	for _, e := range w.events() {
		switch data := e.Data.(type) {
		case *event.Phase:
			name = data.Name
		case *event.Restart:
			t.Logf("the %s was killed in the phase %q, at event %d", stage, name, e.Seq)
			return true
		}
	}
	return false
}

func TestAStageThatKeepsDyingEndsTheRun(t *testing.T) {
	t.Parallel()
	for _, stage := range []string{"launcher", "judge"} {
		w := echoWorkspace(t, oneClient)
		run := w.start("run")
		awaitLogged[*event.Recovery](w, 1)
		testbed.Eventually(t, "the run's end", func() bool {
			if id, found := run.stage(stage); found {
				_ = syscall.Kill(id.PID, syscall.SIGKILL)
			}
			return run.ended()
		})
		run.exits(2).says("soak-" + stage + " keeps dying")
		if reports := w.glob("reports/*"); len(reports) > 0 {
			t.Errorf("it wrote %v", reports)
		}
		w.hasNoDoubles()
		w.run(2, "replay", w.only(logPattern)).says("INCOMPLETE", "keeps dying")
	}
}

// A baseline that lacked the pool would make its return look like 30 leaked descriptors.
func TestAPoolThatIsLostWithTheFaulterIsAwaitedBeforeItIsMeasured(t *testing.T) {
	t.Parallel()
	needPoolClient(t)
	w := echoWorkspace(t, "faults: reset\nlaunch: {pool: {command: [poolclient, -connections, 30, -backoff, 3s]}}")
	run := w.start("run", "--json", "--cycles", "1")
	awaitLogged[*event.Reading](w, 2)
	run.signalStage("faulter", syscall.SIGKILL)
	run.exits(0).report().passed("pool", 1)
}

func TestAHungFaulterIsNoStallOfTheClient(t *testing.T) {
	t.Parallel()
	needPoolClient(t)
	// The faulter hangs while the client is on its way back, and for longer than the client may take.
	w := echoWorkspace(t, "faults: reset\nstallSeconds: 3\nsampleSeconds: 0.2\nlaunch: {one: {command: [poolclient, -backoff, 500ms]}}")
	run := w.start("run", "--json", "--cycles", "4")
	awaitLogged[*event.Close](w, 2)
	run.signalStage("faulter", syscall.SIGSTOP)
	run.exits(0).report().passed("one", 3)
}

func TestAFaultCommandEndsWithAKilledFaulter(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, "faults: command\nfaultCommand: [sh, fault.sh]\n%s", oneClient)
	w.write("fault.sh", "[ -e again ] || { sleep 600 & touch again; wait; }")
	run := w.start("run", "--cycles", "1")
	testbed.Eventually(t, "the command", func() bool { return len(w.glob("again")) == 1 })
	run.signalStage("faulter", syscall.SIGKILL)
	run.exits(1)
	w.awaitQuiet()
}

func TestAKilledSoakctlLeavesAWholeLogAndNothingRunning(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, "%s", threeKinds)
	run := w.start("run", "--cycles", "1000")
	awaitLogged[*event.Close](w, 22)
	run.signalStage("reporter", syscall.SIGSTOP)
	before := len(w.events())
	run.signal(syscall.SIGKILL).exits(-1)
	w.awaitQuiet()
	if left := append(w.glob("reports/*"), w.glob(".chaos/*.pid")...); len(left) > 0 || len(w.events()) < before {
		t.Errorf("it left %v, and %d of at least %d events", left, len(w.events()), before)
	}
	report := w.run(2, "replay", "--json", w.only(logPattern)).says("INCOMPLETE").report()
	if got := report.failures(); report.Verdict != event.Incomplete || got != threeKindsFailures {
		t.Errorf("the replay is %s, with the failures %q", report.Verdict, got)
	}
	w.run(2, "watch").says("no soak is running")
	w.run(0, "run", "--clients", "healthy", "--cycles", "2")
}

func TestAKilledSoakctlLeavesKeptLoadsRunning(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, "faults: socket\n"+oneClient)
	run := w.start("run", "--keep")
	awaitLogged[*event.Recovery](w, 2)
	started := logged[*event.Started](w)[0]
	run.signal(syscall.SIGKILL).exits(-1)
	testbed.Eventually(t, "all but the load and its keeper to end", func() bool { return len(w.processes()) <= 2 })
	// A whole run is time enough for a keeper to have stopped it.
	w.run(0, "run", "--json", "--cycles", "2").report().passed("one", 2)
	if !(proc.ID{PID: started.PID, Start: started.Start}).Alive() {
		t.Error("the kept load has ended")
	}
	w.run(0, "loads", "down")
	w.awaitQuiet()
}
