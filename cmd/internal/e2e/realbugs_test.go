package e2e

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

var realBugs = flag.Bool("real-bugs", os.Getenv("CI") == "true", "run the commands of docs/real-bugs.md, which download libraries")

// bugRow matches a row of that page's table: the broken client, the mended one, the command and the report's words.
var bugRow = regexp.MustCompile("(?m)^\\| `(.+?)` \\| `(.+?)` \\| .+? \\| `(.+?)` \\| `(.+?)` \\|$")

func TestRealBugs(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/real-bugs.md")
	folders, _ := os.ReadDir("../../../deploy/bugs")
	rows := bugRow.FindAllStringSubmatch(string(page), -1)
	if len(rows) == 0 || len(rows) != len(folders) {
		t.Fatalf("the page has %d rows for %d folders (%v)", len(rows), len(folders), err)
	}
	if !*realBugs {
		t.Skip("this test downloads libraries: ask for it with -real-bugs")
	}
	testbed.Need(t, "npm", "sudo apt-get install npm")
	for _, row := range rows {
		broken, mended, command, words := row[1], row[2], row[3], row[4]
		t.Run(broken, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			w.copyBugs()
			w.env = append(w.env, "REDIS_URL="+testbed.Redis(t).URL)
			run := w.startProgram("sh", "-c", command+"; [ $? -le 1 ]").exits(0).says(words)

			found := report{w: w}
			w.must(json.Unmarshal([]byte(w.read("deploy/bugs/*/reports/*.json")), &found))
			if !slices.ContainsFunc(found.Findings, func(f event.Finding) bool {
				return f.Client == broken && f.Fault == event.FaultHandshake && strings.Contains(f.Message, words)
			}) {
				t.Errorf("%s is not blamed on the handshake fault:\n%s", broken, &run.stdout)
			}
			found.passed(mended, 10)
			// A heap that is still filling is suspect in any short run.
			if slices.ContainsFunc(found.Findings, func(f event.Finding) bool { return f.Client == mended && f.Kind != event.Memory }) {
				t.Errorf("%s is not clean:\n%s", mended, &run.stdout)
			}
		})
	}
}

// copyBugs leaves out the folders that a run in the checkout has made.
func (w *workspace) copyBugs() {
	w.Helper()
	const root = "../../../"
	paths, err := filepath.Glob(root + "deploy/bugs/*/*")
	w.must(err)
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			w.write(strings.TrimPrefix(path, root), "%s", text)
		}
	}
}
