package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/soakctl/soakctl/cmd/internal/nightly"
	"github.com/soakctl/soakctl/deploy/testbed"
)

// nightWorkspace is its own home, and keeps its nights in nights/.
func nightWorkspace(t *testing.T) *workspace {
	t.Helper()
	w := newWorkspace(t)
	w.env = append(w.env, "HOME="+w.dir, "SOAK_NIGHTLY_DIR="+w.path("nights"),
		"SOAK_DURATION=", "SOAK_WARMUP=", "SOAK_INTERVAL=", "SOAK_CHURN=", "SOAK_OUT=", "SOAK_NIGHTLY_REBUILD=",
		"TZ="+zoneAtNoon, "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	return w
}

// zoneAtNoon keeps midnight out of the tests.
var zoneAtNoon = func() string {
	if hour := time.Now().UTC().Hour(); hour < 6 || hour >= 18 {
		return "Etc/GMT+12"
	}
	return "UTC"
}()

// briefSoak starts a soak file whose legs last two seconds. The client ./app is the test's to write.
const briefSoak = `
gate: drift
durationSeconds: 2
warmupSeconds: 0.5
sampleSeconds: 0.1
launch: {app: {command: [./app], samples: false}}
`

const (
	steadyApp = "#!/bin/sh\nexec sleep 600\n"
	// leakyApp opens a descriptor every 50 ms, and waits without starting a process.
	leakyApp = "#!/usr/bin/env bash\nrm -f idle; mkfifo idle\nwhile exec {fd}<>idle; do read -r -t 0.05 -u $fd || true; done\n"
)

// marked insists that the one night has this marker, empty, and no other.
func (w *workspace) marked(marker string) {
	w.Helper()
	if text, all := w.read("nights/*/"+marker), w.glob("nights/*/*ED"); text != "" || len(all) != 1 {
		w.Errorf("the markers are %v, and %s holds %q", all, marker, text)
	}
}

func (w *workspace) awaitFile(pattern string) {
	w.Helper()
	testbed.Eventually(w.T, pattern, func() bool { return len(w.glob(pattern)) > 0 })
}

func (w *workspace) history() (h nightly.History) {
	w.Helper()
	w.must(json.Unmarshal([]byte(w.run(0, "nightly", "history", "--json").stdout.String()), &h))
	return h
}

// commitApp commits a version of ./app, and gives the commit.
func (w *workspace) commitApp(app string) string {
	w.Helper()
	testbed.Need(w.T, "git", "apt-get install git")
	w.write("app", "%s", app)
	const script = "git init -q && git add app && git commit -q --allow-empty -m change && git rev-parse HEAD"
	return strings.TrimSpace(w.startProgram("sh", "-c", script).exits(0).stdout.String())
}

func TestNightlyRerunNamesTheRangeAndKeepsTheEvidence(t *testing.T) {
	t.Parallel()
	w := nightWorkspace(t)
	w.write("soak.yaml", briefSoak+`nightly: {onFailure: [sh, -c, 'ls "$SOAK_NIGHT" > notified']}`)
	green := w.commitApp(steadyApp)
	w.run(0, "nightly")
	w.marked("PASSED")
	if len(w.glob("notified")) > 0 {
		t.Error("onFailure ran after a pass")
	}

	w.commitApp(steadyApp)
	red := w.commitApp(leakyApp)
	w.run(1, "nightly", "--quiet").says("the night failed")
	w.marked("FAILED")
	w.contains(w.read("nights/*/log.txt"), "\nFAIL parent_fd: ", "at commit "+green, green+".."+red+" (2 commits)")
	w.contains(w.read("nights/*/attempt-1/log.txt"), "\nPASS soak\n")
	w.contains(w.read("notified"), "FAILED\n")
	w.run(0, "nightly", "history").says("FAILED  "+red[:10], "descriptors grew")

	before, after := w.only("nights/*/attempt-1/soak.events.jsonl"), w.only("nights/*/soak.events.jsonl")
	w.run(1, "compare", before, after).says("B is worse than A in app descriptors")
	w.run(0, "compare", after, before).says("better")
	w.run(0, "compare", after, after)
	lines := strings.SplitAfter(w.read("nights/*/attempt-1/soak.events.jsonl"), "\n")
	w.write("cut.jsonl", "%s", strings.Join(lines[:len(lines)/2], ""))
	w.run(2, "compare", before, "cut.jsonl").says("B is incomplete")
}

func TestNightlyRunsLaterLegsOfAnyGateAfterAFailure(t *testing.T) {
	t.Parallel()
	w := nightWorkspace(t)
	w.write("app", steadyApp)
	w.write("soak.yaml", briefSoak+`
keep: true
nightly:
  legs:
    - {name: missing, launch: {app: {command: [./absent]}}}
    - {name: short, durationSeconds: 0.6}
    - {name: calm, gate: endurance, faults: none, cycles: 2, cycleSeconds: 0.1, cooldownSeconds: 0, readingGapSeconds: 0}
`)
	w.run(1, "nightly").says("absent", "too few readings")
	w.marked("FAILED")
	legs := w.history().Nights[0].Legs
	if len(legs) != 3 || legs[0].Status != nightly.Incomplete || legs[1].Status != nightly.Incomplete || legs[2].Status != nightly.Passed {
		t.Fatalf("legs: %+v", legs)
	}
	if files := legs[2].Files; files.Log != w.only("nights/*/calm.events.jsonl") || files.TSV == "" || files.CSV != "" {
		t.Errorf("files: %+v", files)
	}
}

func TestNightlyThatIsCutShortFails(t *testing.T) {
	t.Parallel()
	const stuck = `[[sh, -c, "trap '' TERM; touch begun; sleep 600"]]`
	for name, c := range map[string]struct {
		rebuild string
		signal  syscall.Signal
		code    int
		says    string
	}{
		"stopped in a leg":       {"[]", syscall.SIGINT, 1, "was stopped"},
		"killed in a leg":        {"[]", syscall.SIGKILL, -1, "was killed"},
		"stopped in the rebuild": {stuck, syscall.SIGTERM, 1, "was stopped"},
		"killed in the rebuild":  {stuck, syscall.SIGKILL, -1, "was killed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := nightWorkspace(t)
			w.write("app", "#!/bin/sh\ntouch begun\nexec sleep 600\n")
			w.write("soak.yaml", briefSoak+"nightly: {rebuild: %s, onFailure: [touch, notified], legs: [{name: a}, {name: b}]}", c.rebuild)
			w.write("nights/"+w.today()+"/PASSED", "")
			first := w.start("nightly", "--duration", "600")
			w.awaitFile("begun")
			w.run(1, "nightly").says("already running")
			w.run(1, "nightly", "--dir", "other").says("already running")
			if markers, status := w.glob("nights/*/*ED"), w.history().Nights[0].Status; len(markers) > 0 || status != nightly.Running {
				t.Errorf("a running night is %s, with the markers %v", status, markers)
			}

			first.signal(c.signal).exits(c.code)
			w.awaitFile("notified")
			w.awaitQuiet()
			w.marked("FAILED")
			w.contains(w.read("nights/*/log.txt"), c.says)
			if night := w.history().Nights[0]; !strings.Contains(night.Reason, c.says) || night.Legs[1].Status != nightly.Incomplete {
				t.Errorf("the history has %+v", night)
			}
		})
	}
}

func (w *workspace) today() string {
	return strings.TrimSpace(w.startProgram("date", "+%F").exits(0).stdout.String())
}

func TestNightlyThatCannotRunFails(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, variable, says string }{
		"a failed rebuild": {file: briefSoak + `nightly: {rebuild: [[sh, -c, "echo no such $0; exit 3", header], [touch, ran]]}`, says: "no such header"},
		"a hung rebuild":   {file: briefSoak + "nightly: {rebuild: [[sleep, 600]], commandSeconds: 0.2}", says: "had not ended in time"},
		"a broken file":    {file: "nightly: {legz: []}", says: `unknown key "legz"`},
		"a bad variable":   {file: briefSoak + "nightly: {rebuild: [[touch, ran]]}", variable: "SOAK_DURATION=6h", says: "SOAK_DURATION"},
		"an unsafe leg":    {file: briefSoak + "nightly: {legs: [{name: ../up}]}", says: "unsafe as a file name"},
		"another project":  {says: "no cMCP checkout"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := nightWorkspace(t)
			w.write("app", "#!/bin/sh\ntouch ran\n")
			w.write("Makefile", "clean: ; touch ran\n")
			if c.file != "" {
				w.write("soak.yaml", "%s", c.file)
			}
			if c.variable != "" {
				w.env = append(w.env, c.variable)
			}
			w.run(1, "nightly")
			w.marked("FAILED")
			w.contains(w.read("nights/*/log.txt"), c.says)
			if len(w.glob("ran")) > 0 {
				t.Error("it went on after the fault")
			}
		})
	}
}

func TestNightlyDeletesOnlyItsOwnOldNights(t *testing.T) {
	t.Parallel()
	w := nightWorkspace(t)
	w.write("soak.yaml", briefSoak+`nightly: {keepDays: 30, rebuild: [["false"]]}`)
	night := func(becomes string) {
		w.run(1, "nightly")
		w.must(os.Rename(w.path("nights/"+w.today()), w.path(becomes)))
	}
	night("ours")
	night("linked")
	night("recent")
	w.write("nights/"+w.today()+"/photo.jpg", "")
	night("nights/2001-01-01")
	recent := time.Now().AddDate(0, 0, -28).Format(time.DateOnly)
	w.write("nights/2001-01-02/log.txt", "")
	w.write("nights/2001-01-02/PASSED", "")
	w.must(os.Symlink(w.path("linked"), w.path("nights/2001-01-03")))
	w.must(os.Rename(w.path("ours"), w.path("nights/2001-01-04")))
	w.must(os.Rename(w.path("recent"), w.path("nights/"+recent)))

	w.run(1, "nightly").says("deleted " + w.path("nights/2001-01-04"))
	var kept []string
	for _, path := range w.glob("nights/*/log.txt") {
		kept = append(kept, filepath.Base(filepath.Dir(path)))
	}
	if got, want := strings.Join(kept, " "), "2001-01-01 2001-01-02 2001-01-03 "+recent+" "+w.today(); got != want {
		t.Errorf("it kept %s, want %s", got, want)
	}
}

func TestTheManualsBisectRecipeFindsTheLeak(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "make", "apt-get install make")
	manual, err := os.ReadFile("../../../docs/nightly.md")
	_, recipe, _ := strings.Cut(string(manual), "\ngit bisect run ")
	if recipe, _, _ = strings.Cut(recipe, "```"); err != nil || recipe == "" {
		t.Fatalf("the manual has no recipe (%v)", err)
	}
	w := nightWorkspace(t)
	w.write("bisect.yaml", briefSoak)
	w.write("Makefile", "all: ;\n")
	good := w.commitApp(steadyApp)
	w.commitApp(steadyApp)
	// The middle commit cannot start. Taken for bad, it would get the blame.
	w.commitApp("#!/no/such/interpreter\n")
	w.commitApp(steadyApp)
	culprit := w.commitApp(leakyApp)
	w.startProgram("sh", "-c", "git bisect start HEAD "+good+" && git bisect run "+recipe).exits(0).says(culprit + " is the first")
	w.contains(w.read(".git/BISECT_LOG"), "git bisect skip ")
}
