package faulter

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/sampler/proc"
)

func TestCommandHitsWhatItMakesGo(t *testing.T) {
	redis := testbed.Redis(t)
	plan := planFor(t, redis.URL, event.FaultCommand)
	plan.Faults.Command = []string{testbed.Need(t, "redis-cli", "sudo apt-get install redis-tools"), "-u", "${broker}", "CLIENT", "KILL", "TYPE", "normal"}
	r := newRig(t, plan)
	a := r.launch("a")
	killed, other := a.open("dial", redis.Addr), a.echoing(testbed.Echo(t))

	record := r.fault(event.FaultCommand)
	wantHit(t, record.Hits[0], ids(killed), ids(other))
	equal(t, "errors", len(record.Errors), 0)
	a.sees("read", killed, "EOF")
}

func scriptPlan(t *testing.T, script string) *event.Plan {
	plan := planFor(t, "redis://me:hunter2@127.0.0.1:1", event.FaultCommand)
	must(t, os.WriteFile(filepath.Join(plan.Workspace, "fault.sh"), []byte(script), 0o600))
	plan.Faults.Command = []string{"sh", "fault.sh", "${broker}"}
	return plan
}

func TestAFailedCommandIsRecordedWithoutSecrets(t *testing.T) {
	t.Setenv("PGPASSWORD", "inherited")
	r := newRig(t, scriptPlan(t, `seq 20000; echo "cannot use $1 or $SOAK_BROKER with hunter2 or $PGPASSWORD" >&2; exit 3`))
	held := r.launch("a").echoing(testbed.Echo(t))
	record := r.fault(event.FaultCommand)
	wantHit(t, record.Hits[0], nil, ids(held))
	failure := strings.Join(record.Errors, "\n")
	contains(t, failure, "exit status 3")
	contains(t, failure, "cannot use redis://***@127.0.0.1:1 or redis://***@127.0.0.1:1 with *** or ***")
	equal(t, "is short", len(failure) < 2*tailLength, true)
}

func TestAFailedCommandHitsNothing(t *testing.T) {
	redis := testbed.Redis(t)
	plan := planFor(t, redis.URL, event.FaultCommand)
	plan.Faults.Command = []string{"sh", "-c", `"$0" -u "$SOAK_BROKER" CLIENT KILL TYPE normal; exit 1`, testbed.Need(t, "redis-cli", "sudo apt-get install redis-tools")}
	r := newRig(t, plan)
	a := r.launch("a")
	gone := a.open("dial", redis.Addr)
	equal(t, "hits", r.fault(event.FaultCommand).Hits[0].Connections, 0)
	a.sees("read", gone, "EOF")
}

func TestACommandsGroupIsKilledAtItsTimeLimit(t *testing.T) {
	plan := scriptPlan(t, `sleep 600 & echo $! > child; wait`)
	plan.Faults.CommandSeconds = 0.2
	r := newRig(t, plan)
	var pid int
	// On a busy machine the limit can pass before the script has begun.
	testbed.Eventually(t, "the script to start its child", func() bool {
		contains(t, strings.Join(r.fault(event.FaultCommand).Errors, "\n"), "time limit of 0.2 s")
		text, _ := os.ReadFile(filepath.Join(plan.Workspace, "child"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	})
	testbed.Eventually(t, "the child to end", func() bool {
		child, err := proc.Find(pid)
		return err != nil || child.Zombie
	})
}

func TestWhatACommandLeavesRunningSurvivesAndMayPrint(t *testing.T) {
	plan := scriptPlan(t, `(while [ -e fault.sh ] && [ ! -e proceed ]; do sleep 0.05; done; echo up && touch alive) &`)
	equal(t, "errors", len(newRig(t, plan).fault(event.FaultCommand).Errors), 0)
	must(t, os.WriteFile(filepath.Join(plan.Workspace, "proceed"), nil, 0o600))
	testbed.Eventually(t, "the background job to go on", func() bool {
		_, err := os.Stat(filepath.Join(plan.Workspace, "alive"))
		return err == nil
	})
}
