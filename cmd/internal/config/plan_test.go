package config

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/soakctl/soakctl/bus/event"
)

const worker = "launch: {worker: {command: [./worker]}}\n"

// workspace makes the current folder an empty workspace with the given folders in it.
func workspace(t *testing.T, folders ...string) string {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func planOf(t *testing.T, r Request) *event.Plan {
	t.Helper()
	plan, err := r.Plan()
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func names(plan *event.Plan) (names []string) {
	for _, c := range plan.Clients {
		names = append(names, c.Name)
	}
	return names
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAnAceMQCheckoutNeedsNoFile(t *testing.T) {
	w := workspace(t, "acemq-go-amqp-examples")
	plan := planOf(t, Request{})
	same(t, "clients", names(plan), []string{"java", "go", "python", "ruby", "dotnet"})
	same(t, "schedule", plan.Schedule, event.Schedule{
		Cycles: 240, CycleSeconds: 15, WarmupSeconds: 120, SampleSeconds: 30, CooldownSeconds: 60,
		Readings: 3, ReadingGapSeconds: 5, StartupSeconds: 60,
	})
	same(t, "faults", plan.Faults.Kinds, []event.FaultKind{event.FaultManagement})
	same(t, "build", plan.Clients[1].Build, []string{"go", "build", "-o", w + "/.chaos/standing-load-go", "."})
	same(t, "env", plan.Clients[2].Env, map[string]string{"ACEMQ_URL": "${broker}/"})
	same(t, "API", []string{plan.Management, plan.ManagementUser, plan.ManagementPassword}, []string{"http://localhost:15772", "guest", "guest"})
	same(t, "report", plan.Files.Markdown, w+"/reports/soak-"+plan.Stamp+".md")
	same(t, "readings", plan.Files.TSV, w+"/.chaos/soak-"+plan.Stamp+".tsv")
	same(t, "known", len(plan.Limits.Known), 2)
}

func TestTheFileIsLaidOverThePresetAndFlagsOverTheFile(t *testing.T) {
	w := workspace(t, "acemq-x")
	t.Setenv("HOME", "/home/someone")
	plan := planOf(t, Request{
		File: parsed(t, `
cycles: 5
warmupSeconds: 0
reportDir: ~/out
broker: amqp://me:s3cret@mq:5672/
clients: [go, ruby, elixir]
knownUpstream: []
launch:
  go: {build: []}
  ruby: {env: {EXTRA: 1}}
  elixir: {dir: "${workspace}/ex", command: [mix, "${HOME}", "${state}"]}`),
		Flags: parsed(t, "cycles: 7"),
	})
	same(t, "cycles and warm-up", []float64{float64(plan.Schedule.Cycles), plan.Schedule.WarmupSeconds}, []float64{7, 0})
	same(t, "go", []int{len(plan.Clients[0].Build), len(plan.Clients[0].Command)}, []int{0, 3})
	same(t, "ruby's env", len(plan.Clients[1].Env), 3)
	same(t, "elixir", append(plan.Clients[2].Command, plan.Clients[2].Dir), []string{"mix", "${HOME}", w + "/.chaos", w + "/ex"})
	same(t, "broker", []string{plan.Broker, plan.ManagementUser, plan.ManagementPassword}, []string{"amqp://me:s3cret@mq:5672", "me", "s3cret"})
	same(t, "reports", filepath.Dir(plan.Files.JSON), "/home/someone/out")
	same(t, "known", len(plan.Limits.Known), 0)
}

func TestDefaultFaults(t *testing.T) {
	workspace(t)
	command := []string{"./svc"}
	for name, tc := range map[string]struct {
		request Request
		want    []event.FaultKind
	}{
		"file":                {Request{File: parsed(t, worker)}, []event.FaultKind{event.FaultManagement}},
		"file, other broker":  {Request{File: parsed(t, worker+"broker: redis://r")}, event.NetworkFaults},
		"command":             {Request{Command: command}, []event.FaultKind{event.FaultSocket}},
		"pid":                 {Request{PID: 1}, []event.FaultKind{event.FaultSocket}},
		"command with broker": {Request{Command: command, Flags: parsed(t, "broker: amqp://r")}, event.NetworkFaults},
		"command with API":    {Request{Command: command, Flags: parsed(t, "{broker: amqp://r, management: http://r}")}, []event.FaultKind{event.FaultManagement}},
		"drift":               {Request{Command: command, Flags: parsed(t, "gate: drift")}, []event.FaultKind{}},
	} {
		t.Run(name, func(t *testing.T) { same(t, "faults", planOf(t, tc.request).Faults.Kinds, tc.want) })
	}
}

func TestAPresetNeverAppliesToACommand(t *testing.T) {
	workspace(t, "acemq-x")
	plan := planOf(t, Request{Command: []string{"/usr/bin/ruby", "app.rb"}})
	same(t, "clients", names(plan), []string{"ruby"})
	same(t, "env, known and broker", len(plan.Clients[0].Env)+len(plan.Limits.Known)+len(plan.Broker), 0)
	same(t, "samples", plan.Clients[0].Samples, false)
}

func TestRefusedPlans(t *testing.T) {
	workspace(t)
	for text, want := range map[string]string{
		worker + "clients: [worker, Worker]":                       "given twice",
		worker + "clients: [../x]":                                 "unsafe as a file name",
		worker + "clients: [other]":                                "has no launch.other.command",
		worker + "clients: []":                                     "clients is empty",
		worker + "faults: [reset]\nkeep: true":                     "--keep",
		worker + "faults: [none, reset]":                           "does not mix",
		worker + "faults: command":                                 "needs a program",
		worker + "only: 6379":                                      "HOST:PORT",
		worker + "broker: localhost:6379":                          "broker is not a URL",
		worker + "broker: amqp://me:pa/ss@host":                    "broker is not a URL",
		worker + "management: amqp://host":                         "must start with http",
		worker + "readings: 0":                                     "at least 1",
		worker + "durationSeconds: 60":                             "--gate drift",
		worker + "allowances: {memoryFactor: 0.15}":                "1.15 allows",
		worker + "errorRate: 5":                                    "0.01 is 1%",
		worker + "gate: drift\nfaults: reset":                      "no faults",
		worker + "gate: drift\ndurationSeconds: 35":                "too few readings",
		worker + "workspace: missing":                              "is not a folder",
		worker + "knownUpstream: [{why: x}]":                       "needs a client and a kind",
		"launch: {a: {command: [x], activity: {driver: diag}}}":    "keep one",
		"launch: {a: {command: [x], metrics: {url: 'http://a/'}}}": "metrics.watch",
		"launch: {a: {host: 'a b'}}":                               "cannot name an agent",
	} {
		if _, err := (Request{File: parsed(t, text)}).Plan(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
	for _, flags := range []string{"{}", "clients: go"} {
		if _, err := (Request{Flags: parsed(t, flags)}).Plan(); !errors.Is(err, ErrNothingToSoak) {
			t.Errorf("an empty workspace with %s: got %v", flags, err)
		}
	}
}

func TestVariablesApplyUnderTheDriftGate(t *testing.T) {
	workspace(t, "tests/soak/x")
	t.Setenv("SOAK_DURATION", "60")
	t.Setenv("SOAK_WARMUP", "10")
	t.Setenv("SOAK_INTERVAL", "")
	t.Setenv("SOAK_CHURN", "1")
	plan := planOf(t, Request{File: parsed(t, "{gate: drift, durationSeconds: 999}"), Flags: parsed(t, "warmupSeconds: 20")})
	same(t, "schedule", plan.Schedule, event.Schedule{DurationSeconds: 60, WarmupSeconds: 20, SampleSeconds: 5, StartupSeconds: 65})
	same(t, "command", plan.Clients[0].Command[2:], []string{"--duration=60", "--sample-interval=5", "--churn"})
	same(t, "endurance warm-up", planOf(t, Request{File: parsed(t, worker)}).Schedule.WarmupSeconds, 120)
}

func TestThePublicPlanHasNoSecrets(t *testing.T) {
	workspace(t)
	plan := planOf(t, Request{File: parsed(t, `
broker: amqp://me:Zq1%2Fone@mq
managementPassword: Zq2
faultCommand: [cli, --password, Zq3, "redis://:Zq4@r", "sh -c 'x --token Zq5'"]
launch:
  a: {command: [x, "${broker}", --api-key=Zq6, "http://h/?a=1&token=Zq7"], env: {DB_PASSWORD: Zq8, PLAIN: Zq9}}
  b: {activity: {driver: http, url: "http://u:Zqa@h", headers: {Authorization: Bearer Zqb}}, metrics: {url: "http://u:Zqc@h", watch: m}}`)})
	public, err := json.Marshal(plan.Public())
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(public), "Zq") || !strings.Contains(string(public), "${broker}") || !strings.Contains(string(public), "DB_PASSWORD") {
		t.Errorf("public plan: %s", public)
	}
	if !slices.Contains(plan.Secrets(), "Zq1/one") || plan.Clients[0].Env["DB_PASSWORD"] != "Zq8" {
		t.Errorf("the plan itself lost a secret: %v", plan.Secrets())
	}
}

func TestRejudgeChangesOnlyWhatIsAsked(t *testing.T) {
	workspace(t)
	plan := planOf(t, Request{File: parsed(t, worker+"stallSeconds: 9\nknownUpstream: [{client: worker, kind: threads, plus: 3}]")})
	want := plan.Limits
	want.Threads = 2
	if err := (Request{File: parsed(t, "{cycles: 1, warmupSeconds: 1, allowances: {threads: 2}}")}).Rejudge(plan); err != nil {
		t.Fatal(err)
	}
	same(t, "limits", plan.Limits, want)
	same(t, "warm-up", plan.Schedule.WarmupSeconds, 120)
	if err := (Request{Flags: parsed(t, "gate: drift")}).Rejudge(plan); err == nil {
		t.Error("an endurance run was judged under the drift gate")
	}
}

func TestAnAgentTakesNoProgramFromTheRun(t *testing.T) {
	workspace(t)
	agent := Request{File: parsed(t, worker+"broker: redis://own")}
	run := &event.Plan{
		Broker: "redis://theirs", Faults: event.Faults{Kinds: []event.FaultKind{event.FaultReset}, Command: []string{"theirs"}},
		Clients: []event.Client{{Name: "worker", Host: "h", Command: []string{"theirs"}, PID: 1}, {Name: "other"}},
	}
	plan, err := agent.AgentPlan("h", run)
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := json.Marshal(plan); strings.Contains(string(text), "theirs") || len(plan.Clients) != 1 || plan.Clients[0].PID != 0 {
		t.Errorf("plan: %s", text)
	}
	run.Clients[0].Name = "java"
	if _, err := agent.AgentPlan("h", run); err == nil {
		t.Error("the agent took a client that only the preset defines")
	}
}

func TestARunDoesNotTakeAnEarlierRunsStamp(t *testing.T) {
	workspace(t, ".chaos")
	first := planOf(t, Request{File: parsed(t, worker)})
	if err := os.WriteFile(first.Files.Log, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if second := planOf(t, Request{File: parsed(t, worker)}); second.Stamp <= first.Stamp {
		t.Errorf("stamps %s and %s", first.Stamp, second.Stamp)
	}
}

func TestACeilingForNoClientIsRefused(t *testing.T) {
	workspace(t)
	file := parsed(t, worker+"knownUpstream: [{client: wroker, kind: threads, plus: 3}]")
	if _, err := (Request{File: file}).Plan(); err == nil || !strings.Contains(err.Error(), `the nearest is "worker"`) {
		t.Errorf("got %v", err)
	}
	same(t, "ceilings of a command", len(planOf(t, Request{File: file, Command: []string{"x"}}).Limits.Known), 0)
}

func TestAnActivityPrintsASampleForEachDriftReading(t *testing.T) {
	workspace(t)
	file := parsed(t, "{gate: drift, sampleSeconds: 0.3, launch: {a: {activity: {driver: diag}}, b: {activity: {driver: diag, samples: 2}}}}")
	clients := planOf(t, Request{File: file}).Clients
	same(t, "samples a second", []string{clients[0].Activity["samples"], clients[1].Activity["samples"]}, []string{"4", "2"})
}
