package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/samples"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/keeper"
	"github.com/soakctl/soakctl/sampler/proc"
)

func TestFloodIsBounded(t *testing.T) {
	t.Setenv("SOAK_MAX_OUTPUT_MB", "1")
	// What is printed in the instant of a trim is lost.
	const untilTrimmed = `while [ $(wc -c < "$SOAK_STATE/workload-a.jsonl") -gt 1048576 ]; do sleep 0.02; done; `
	for name, flood := range map[string]string{
		"lines":    `yes noise | head -c 20000000`,
		"one line": `head -c 20000000 /dev/zero | tr '\0' x`,
	} {
		t.Run(name, func(t *testing.T) {
			plan := newPlan(t, shell("a", `echo '{"published":42}'; `+afterGo+flood+`; `+untilTrimmed+`echo; echo last words; exit 1`))
			output := newSite(plan).output("a")
			write(t, output, "an earlier launch\n")
			r := newRun(t, plan)
			r.launch()
			signal(t, plan)
			if tail := r.awaitExit().Tail; !slices.Contains(tail, "last words") {
				t.Errorf("the last lines are %.200q", tail)
			}
			for _, path := range []string{output, output + keeper.Overflow} {
				if size := len(read(path)); size > 1<<20 {
					t.Errorf("%s has %d bytes", path, size)
				}
			}
			if last, err := samples.Last(output, 0); last == nil || *last.Published != 42 {
				t.Errorf("the last sample is %+v (%v)", last, err)
			}
			if got := read(output + keeper.Earlier); got != "an earlier launch\n" {
				t.Errorf("the earlier output is %q", got)
			}
		})
	}
}

func TestGuardStopsAForkStorm(t *testing.T) {
	t.Setenv("SOAK_MAX_PROCESSES", "20")
	// Each of the three forks on when the others are killed, up to a bound.
	const storm = `for i in 1 2 3; do (for j in $(seq 40); do sleep 300 & echo $! >> forked; sleep 0.01; done; wait) & done; wait`
	plan := newPlan(t, shell("storm", sample+afterGo+storm), shell("calm", sample+linger))
	r := newRun(t, plan)
	calm := idOf(*r.launch()[1])
	signal(t, plan)
	if exit := r.awaitExit(); exit.Client != "storm" || exit.Exhausted != event.Processes || !strings.Contains(exit.Guard, "the limit is 20") {
		t.Errorf("got %+v", exit)
	}
	for pid := range strings.FieldsSeq(read(filepath.Join(plan.Workspace, "forked"))) {
		n, _ := strconv.Atoi(pid)
		if process, err := proc.Find(n); err == nil {
			wantGone(t, process.ID)
		}
	}
	if !calm.Alive() {
		t.Error("the calm client was stopped too")
	}
}

func TestGuardStopsAClientThatSwells(t *testing.T) {
	t.Setenv("SOAK_MAX_MEMORY_MB", "100")
	plan := newPlan(t, shell("a", sample+afterGo+`"$0" swell; exit`))
	plan.Clients[0].Command = append(plan.Clients[0].Command, testBinary())
	r := newRun(t, plan)
	r.launch()
	signal(t, plan)
	if exit := r.awaitExit(); exit.Exhausted != event.Memory || exit.Signal != "SIGKILL" {
		t.Errorf("got %+v", exit)
	}
}

func TestBadLimitIsRefused(t *testing.T) {
	t.Setenv("SOAK_MAX_PROCESSES", "many")
	wantError(t, Up(t.Context(), newPlan(t, shell("a", sample+linger)), nil), `SOAK_MAX_PROCESSES is "many"`)
}

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this is promised on Linux only")
	}
}

func TestKeeperIsDetached(t *testing.T) {
	needLinux(t)
	// A descriptor without close-on-exec, as a shell or a CI runner hands them down.
	leaked, err := syscall.Open(testBinary(), syscall.O_RDONLY, 0)
	must(t, err)
	defer syscall.Close(leaked)
	plan := newPlan(t, shell("a", sample+linger))
	plan.Clients[0].Env = map[string]string{"TOKEN": "hunter2"}
	r := newRun(t, plan)
	id := idOf(*r.launch()[0])
	testbed.Eventually(t, "the shell's exec", func() bool { p, _ := id.Describe(); return p.Name == "sleep" })
	load, err := id.Describe()
	must(t, err)
	parent, err := r.keeper().Describe()
	must(t, err)
	if load.Parent != parent.PID || load.Session != load.PID || parent.Session != parent.PID || parent.Name != keeper.Name {
		t.Errorf("the load is %+v, and the keeper %+v", load, parent)
	}
	if argv := read(fmt.Sprintf("/proc/%d/cmdline", parent.PID)); argv != keeper.Name+"\x00" {
		t.Errorf("the keeper's argv is %q", argv)
	}
	for _, id := range []proc.ID{id, parent.ID} {
		must(t, id.Descriptors(func(d proc.Descriptor) {
			if d.Target == testBinary() || id == load.ID && strings.Contains(d.Target, "journal") {
				t.Errorf("process %d holds %+v", id.PID, d)
			}
		}))
	}
}

func TestDaemonsAreStopped(t *testing.T) {
	needLinux(t)
	testbed.Need(t, "setsid", "apt-get install util-linux")
	t.Parallel()
	daemon := func(name, prefix string) event.Client {
		return shell(name, `(`+prefix+` setsid sh -c 'echo $$ > `+name+`; `+linger+`' &); `+sample+linger)
	}
	t.Run("with no environment, by the keeper", func(t *testing.T) {
		plan := newPlan(t, daemon("a", "env -i"))
		up(t, plan)
		id := noted(t, plan, "a")
		_, err := Down(t.Context(), plan)
		must(t, err)
		wantGone(t, id)
	})
	t.Run("of one client among several", func(t *testing.T) {
		plan := newPlan(t, daemon("a", ""), daemon("b", ""))
		up(t, plan)
		a, b := noted(t, plan, "a"), noted(t, plan, "b")
		plan.Clients = plan.Clients[:1]
		_, err := Down(t.Context(), plan)
		must(t, err)
		if a.Alive() || !b.Alive() {
			t.Errorf("a's daemon is alive: %v, b's: %v", a.Alive(), b.Alive())
		}
	})
	t.Run("without the keeper", func(t *testing.T) {
		plan := newPlan(t, daemon("a", ""))
		r := newRun(t, plan)
		r.launch()
		id := noted(t, plan, "a")

		r.killKeeper()
		must(t, Release(t.Context(), plan, runID))
		wantGone(t, id)
	})
}

func TestUnwritableStateFolder(t *testing.T) {
	t.Parallel()
	plan := newPlan(t, shell("a", sample+linger))
	must(t, os.Remove(plan.StateDir))
	write(t, plan.StateDir, "a file")
	wantError(t, Up(t.Context(), plan, nil), "cannot use the state folder")
}
