package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

// namespace is a set of Linux namespaces that lasts as long as the test, and has no name to leave behind.
type namespace struct {
	t      *testing.T
	holder int
	kinds  []string
}

// newNamespace takes the flags that unshare and nsenter share, such as --mount.
func newNamespace(t *testing.T, kinds ...string) namespace {
	t.Helper()
	testbed.NeedProbe(t, "run it as root on Linux, with util-linux", append(append([]string{"unshare"}, kinds...), "true")...)
	holder := testbed.Start(t, exec.Command("unshare", append(kinds, "sh", "-c", "echo made; exec sleep 3600")...))
	holder.Await(t, func() bool { return holder.Output() == "made\n" })
	return namespace{t: t, holder: holder.PID, kinds: kinds}
}

// enter gives the arguments with which nsenter runs a command inside.
func (n namespace) enter(command ...string) []string {
	return append(append([]string{"--target", strconv.Itoa(n.holder)}, n.kinds...), command...)
}

func (n namespace) shell(format string, args ...any) {
	n.t.Helper()
	script := fmt.Sprintf(format, args...)
	if out, err := exec.Command("nsenter", n.enter("sh", "-ec", script)...).CombinedOutput(); err != nil {
		n.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// startIn runs soakctl on the workspace from inside a namespace.
func (w *workspace) startIn(n namespace, args ...string) *command {
	w.Helper()
	return w.startProgram("nsenter", n.enter(append([]string{"env", "--chdir", w.dir, filepath.Join(bin, "soakctl")}, args...)...)...)
}

// smallDisk mounts a file system of 2 MB on a folder of the workspace, for the commands that run in the namespace.
func (w *workspace) smallDisk(folder string) namespace {
	w.Helper()
	n := newNamespace(w.T, "--mount")
	n.shell("mkdir %[1]q; mount -t tmpfs -o size=2m small %[1]q", w.path(folder))
	return n
}

func (w *workspace) fill(n namespace, folder string) {
	n.shell("head -c 3000000 /dev/zero > %q || true", w.path(folder+"/filler"))
}

func TestAFullDiskIsNamedAndNeverAVerdict(t *testing.T) {
	t.Parallel()
	const cause = "no space left on device"
	t.Run("from the start", func(t *testing.T) {
		w := echoWorkspace(t, oneClient)
		disk := w.smallDisk(".chaos")
		w.fill(disk, ".chaos")
		w.startIn(disk, "run").exits(2).says(cause)
	})
	t.Run("in mid-run", func(t *testing.T) {
		w := echoWorkspace(t, oneClient)
		disk := w.smallDisk(".chaos")
		run := w.startIn(disk, "run", "--cycles", "1000")
		inside := &workspace{T: t, dir: fmt.Sprintf("/proc/%d/root%s", disk.holder, w.dir)}
		awaitLogged[*event.Recovery](inside, 2)
		w.fill(disk, ".chaos")
		t.Log(run.exits(2).says(cause).stderr.String())
		w.run(2, "replay", inside.only(logPattern)).says("INCOMPLETE")
		if reports := w.glob("reports/*"); len(reports) > 0 {
			t.Errorf("it wrote %v", reports)
		}
	})
	t.Run("under the reports alone", func(t *testing.T) {
		w := echoWorkspace(t, oneClient)
		disk := w.smallDisk("reports")
		run := w.startIn(disk, "run", "--cycles", "10")
		awaitLogged[*event.Started](w, 1)
		w.fill(disk, "reports")
		run.exits(2).says(cause, "soakctl replay")
		w.run(0, "replay", w.only(logPattern), "--report-dir", "elsewhere").says("PASSED")

		w.startIn(disk, "run", "--cycles", "1").exits(2).says(cause)
		if started := logged[*event.Started](w); len(started) != 1 {
			t.Errorf("a run that could not have written its reports started a load")
		}
	})
}

func TestAReadOnlyFolderIsNamedBeforeAnyLoadStarts(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{".chaos", "reports"} {
		w := echoWorkspace(t, "launch: {one: {command: [sh, -c, 'touch started; exec echoclient']}}")
		disk := w.smallDisk(folder)
		disk.shell("mount -o remount,ro %q", w.path(folder))
		w.startIn(disk, "run").exits(2).says(w.path(folder), "read-only file system")
		if len(w.glob("started")) > 0 {
			t.Errorf("with %s read-only, the load was started", folder)
		}
	}
}

// suspend stops every process of the run for a while, as a paused virtual machine does. The clients wake last.
func (c *command) suspend(length time.Duration) {
	family := c.family()
	for _, p := range family {
		_ = syscall.Kill(p.PID, syscall.SIGSTOP)
	}
	time.Sleep(length)
	for _, harness := range []bool{true, false} {
		for _, p := range family {
			if strings.HasPrefix(p.Name, "soak") == harness {
				_ = syscall.Kill(p.PID, syscall.SIGCONT)
			}
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func TestALongSuspensionEndsTheRunWithItsCause(t *testing.T) {
	t.Parallel()
	w := echoWorkspace(t, "stallSeconds: 4\n"+oneClient)
	run := w.start("run")
	awaitLogged[*event.Recovery](w, 2)
	run.suspend(11 * time.Second)
	run.exits(2).says("stood still", "suspended")
	w.run(2, "replay", w.only(logPattern)).says("INCOMPLETE", "stood still")
}

// The client reports less often than the final readings are taken, so two of them could span the suspension with one sample.
func TestAShortSuspensionIsNotedAndIsNoStallOfTheClient(t *testing.T) {
	t.Parallel()
	needPoolClient(t)
	w := echoWorkspace(t, "faults: reset\nreadings: 2\nreadingGapSeconds: 0.9\nlaunch: {one: {command: [poolclient, -every, 1500ms]}}")
	run := w.start("run", "--json", "--cycles", "1")
	testbed.Eventually(t, "the first final reading", func() bool {
		readings := logged[*event.Reading](w)
		return len(readings) > 0 && readings[len(readings)-1].Phase == event.PhaseFinal
	})
	run.suspend(7 * time.Second)
	run.exits(0).report().passed("one", 1)
	// On a busy machine the suspension may have come after the readings.
	readings := slices.DeleteFunc(w.events(), func(e event.Event) bool { return e.Type != "reading" })
	if n := len(readings); readings[n-1].Elapsed-readings[n-2].Elapsed > 7 && len(logged[*event.Notice](w)) == 0 {
		t.Error("the log does not tell of the suspension")
	}
}

func TestAStepOfTheWallClockChangesNoVerdict(t *testing.T) {
	t.Parallel()
	needPoolClient(t)
	w := echoWorkspace(t, "%s\n  stepping: {command: [poolclient, -stepping]}", threeKinds)
	live := w.run(1, "run", "--json")
	if got := live.report().failures(); got != threeKindsFailures {
		t.Errorf("the failures are %q", got)
	}
	var stepped bytes.Buffer
	for i, e := range w.events() {
		e.At = e.At.Add([]time.Duration{0, 5 * time.Hour, -30 * 24 * time.Hour, time.Minute}[i/20%4])
		line, err := event.Encode(e)
		w.must(err)
		stepped.Write(append(line, '\n'))
	}
	w.must(os.WriteFile(w.only(logPattern), stepped.Bytes(), 0o644))
	w.replaysByteForByte(1)
}
