package e2e

import (
	"flag"
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

var selfSoakSeconds = flag.Int("self-soak-seconds", 20, "how long soakctl soaks its own stages")

// The inner run fires each fault as soon as its client is back, and takes up to fifty readings a second.
func TestEveryStagePassesOurOwnGate(t *testing.T) {
	t.Parallel()
	inner := echoWorkspace(t, "faults: [reset, close, socket]\nsampleSeconds: 0\n"+oneClient)
	run := inner.start("run", "--cycles", "1000000")
	awaitLogged[*event.Recovery](inner, 10)

	// A pid file has the outer run adopt the process.
	outer, launch := newWorkspace(t), ""
	pids := map[string]int{"soakctl": run.cmd.Process.Pid}
	for _, stage := range stages {
		pids[stage] = run.awaitStage(stage).PID
	}
	for name, pid := range pids {
		outer.write(".chaos/workload-"+name+".pid", "%d\n", pid)
		launch += "  " + name + ": {command: ['false'], samples: false}\n"
	}
	outer.write("soak.yaml", "faults: none\nwarmupSeconds: %d\ncycles: 100\ncycleSeconds: %g\nsampleSeconds: %[2]g\n"+
		"cooldownSeconds: 0\nreadingGapSeconds: 0.2\nlaunch:\n%s", *selfSoakSeconds/5, float64(*selfSoakSeconds)/125, launch)
	t.Log(outer.run(0, "run", "--quiet").stdout.String())

	// The embedded server is part of soakctl, whose own growth its tree would hide.
	usage, err := run.family()[0].Usage()
	inner.must(err)
	stream, log := bytesUnder(inner.path(".chaos/.soak-bus")), bytesUnder(inner.only(logPattern))
	t.Logf("after %d faults and %d readings soakctl holds %d kB, its stream %d kB and its log %d kB",
		len(logged[*event.Close](inner)), len(logged[*event.Reading](inner)), usage.RSSKB, stream>>10, log>>10)
	if usage.RSSKB > harnessKB || stream == 0 || stream > 3*log {
		t.Error("the bus costs too much")
	}
	run.signal(syscall.SIGINT).exits(2).says("stopped")
	if restarts := logged[*event.Restart](inner); len(restarts) > 0 {
		t.Errorf("a stage was restarted: %+v", restarts[0])
	}
	if size := bytesUnder(inner.path(".chaos/.soak-bus")); size > 0 {
		t.Errorf("%d bytes of the stream were left", size)
	}
}

func bytesUnder(root string) (total int64) {
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	return total
}
