package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/soakctl/soakctl/"

var stages = []string{"launcher", "sampler", "faulter", "judge", "reporter"}

func TestImportGraph(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "./")) {
		fields := strings.Fields(line)
		for _, imported := range fields[1:] {
			checked++
			if rule := brokenRule(fields[0], imported); rule != "" {
				t.Errorf("%s imports %s, but %s", fields[0], imported, rule)
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d imports were listed", checked)
	}
}

func brokenRule(from, to string) string {
	under := func(path, root string) bool { return path == root || strings.HasPrefix(path, root+"/") }
	stageOf := func(path string) int {
		return slices.IndexFunc(stages, func(s string) bool { return under(path, "./"+s) || path == "./cmd/soak-"+s })
	}
	pure := from == "./bus/event" || under(from, "./judge") && from != "./judge/stage"
	switch {
	case stageOf(to) >= 0 && stageOf(to) != stageOf(from) && to != "./sampler/proc" && (stageOf(from) >= 0 || under(from, "./bus")):
		return "a stage knows the bus and never another stage"
	case strings.Contains(to, "nats-server") && from != "./bus/server":
		return "only bus/server embeds the server"
	case to == "./bus/server" && stageOf(from) >= 0:
		return "a stage does not link the server"
	case strings.Contains(to, "gopsutil") && from != "./sampler/proc":
		return "only sampler/proc reads the process tables"
	case pure && (slices.Contains([]string{"os", "net", "net/http", "syscall", "crypto/rand", "./bus"}, to) || strings.Contains(to, "nats-io")):
		return "the vocabulary and the judge do no I/O"
	case pure && from != "./bus/event" && to == "time":
		return "the judge has no clock"
	}
	return ""
}
