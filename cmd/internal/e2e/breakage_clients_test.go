package e2e

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

// harnessKB is well over what any of soakctl's programs needs, and well under what these clients print.
const harnessKB = 80 << 10

// staysSmall follows the command to its end, and insists that none of soakctl's own programs swells.
func (c *command) staysSmall() *command {
	c.w.Helper()
	peaks := map[string]int64{}
	testbed.Eventually(c.w.T, "the run's end", func() bool {
		for _, p := range c.family() {
			if usage, err := p.Usage(); err == nil && strings.HasPrefix(p.Name, "soak") {
				peaks[p.Name] = max(peaks[p.Name], usage.RSSKB)
			}
		}
		time.Sleep(200 * time.Millisecond)
		return c.ended()
	})
	c.w.Logf("peaks in kB: %v", peaks)
	for name, kB := range peaks {
		if kB > harnessKB {
			c.w.Errorf("%s held %d kB", name, kB)
		}
	}
	if peaks["soak-sampler"] == 0 {
		c.w.Errorf("only these programs were seen: %v", peaks)
	}
	return c
}

func TestAFloodAndAHugeLineCostBoundedMemoryAndDisk(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, `
faults: reset
launch:
  flood: {command: [sh, -c, 'yes noise | head -c 300000000; exec echoclient']}
  line:  {command: [sh, -c, 'head -c 100000000 /dev/zero | tr "\0" x; echo; exec echoclient']}
  dies:  {command: [sh, -c, 'echoclient -crash 2; head -c 60000000 /dev/zero | tr "\0" x; exit 4']}`)
	run := w.start("run", "--json", "--cycles", "10")
	// The launcher has told of the flood by now, and its successor must not do so again.
	awaitLogged[*event.Notice](w, 2)
	run.signalStage("launcher", syscall.SIGKILL)
	report := run.staysSmall().exits(1).report()
	report.passed("flood", 10)
	report.passed("line", 10)
	report.failed("dies", event.Liveness)
	w.hasNoDoubles()
	for pattern, limit := range map[string]int64{".chaos/workload-*": 65 << 20, logPattern: 1 << 20, "reports/*": 1 << 20} {
		for _, path := range w.glob(pattern) {
			if info, err := os.Stat(path); err != nil || info.Size() > limit {
				t.Errorf("%s: %+v, %v", path, info, err)
			}
		}
	}
}

func TestAClientThatKeepsForkingIsStoppedAndFails(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, "launch: {one: {command: [echoclient]}, forks: {command: [sh, forks.sh]}}")
	// Three loops, each of which goes on when the others are killed, up to a bound that it must never reach.
	w.write("forks.sh", `echoclient &
until [ -e go ]; do sleep 0.05; done
for i in 1 2 3; do (for j in $(seq 400); do sleep 300 & sleep 0.01; done; touch unstopped; wait) & done
wait`)
	w.env = append(w.env, "SOAK_MAX_PROCESSES=100")
	run := w.start("run", "--json", "--cycles", "30")
	awaitLogged[*event.Recovery](w, 2)
	w.write("go", "")
	report := run.staysSmall().exits(1).report()
	report.passed("one", 28)
	w.contains(report.failed("forks", event.Processes).Message, "the limit is 100")
	if len(w.glob("unstopped")) > 0 {
		t.Error("a loop ran to its end")
	}
}

func TestAClientThatIgnoresTermIsKilled(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, `launch: {deaf: {command: [sh, -c, 'trap "" TERM; sleep 600 & echoclient; wait']}}`)
	w.run(0, "run", "--json", "--cycles", "3").report().passed("deaf", 3)
	if left := w.processes(); len(left) > 0 {
		t.Errorf("still running: %v", left)
	}
}

// Each look for a client's connections reads all its descriptors, so a cycle with a fault takes some seconds.
var descriptorFaults = flag.String("descriptor-faults", "none", "the faults for the client with 100,000 descriptors")

func TestAClientWithAHundredThousandDescriptorsIsReadInFull(t *testing.T) {
	t.Parallel()
	needPoolClient(t)
	const processes, each = 10, 10_000
	testbed.NeedProbe(t, "raise the hard limit on open files", "sh", "-c", fmt.Sprint("ulimit -n ", each+100))
	w := echoWorkspace(t, "faults: %s\ncycleSeconds: 1\nlaunch: {many: {command: [sh, many.sh]}}", *descriptorFaults)
	// Each process is waited for until it holds its share, and only the last one's samples make the client ready.
	w.write("many.sh", `for i in $(seq %d); do poolclient -files %d > $i.out & until [ -s $i.out ]; do sleep 0.05; done; done
exec poolclient -files %[2]d`, processes-1, each)
	w.start("run", "--json", "--cycles", "1", "--readings", "1").staysSmall().exits(0)
	if held := *logged[*event.Verdict](w)[0].Clients[0].After.Descriptors; held < processes*each || held > processes*(each+20) {
		t.Errorf("it was found to hold %d descriptors", held)
	}
	// The final reading is slow. Counters from its start would look like a stall by its end.
	readings := slices.DeleteFunc(w.events(), func(e event.Event) bool { return e.Type != "reading" })
	before, final := readings[len(readings)-2], readings[len(readings)-1]
	published := func(e event.Event) int64 { return *e.Data.(*event.Reading).Clients[0].Published }
	if gap := final.Elapsed - before.Elapsed; gap > 1 && published(final) == published(before) {
		t.Errorf("the counter seems to have stood still for %.1f s", gap)
	}
}
