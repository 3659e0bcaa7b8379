package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

func TestRabbitMQ(t *testing.T) {
	t.Parallel()
	testbed.NeedProbe(t, "apt-get install python3-pika", "/usr/bin/python3", "-c", "import pika")
	testbed.NeedProbe(t, "apt-get install ruby-bunny", "ruby", "-rbunny", "-e", "")
	rabbit := testbed.RabbitMQ(t)
	bystander, err := amqp.Dial(rabbit.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer bystander.Close()
	const file = `
broker: %s
management: %s
warmupSeconds: 2
cooldownSeconds: 1
stallSeconds: 10
launch:
  python: {command: [/usr/bin/python3, %[3]s/pika_load.py]}
  ruby:   {command: [ruby, %[3]s/bunny_load.rb]}
  go:     {activity: {driver: amqp, rate: 100, samples: 10}}
  leaky:  {command: [sh, -c, '/usr/bin/python3 %[3]s/pika_load.py leak; exit']}
  deaf:   {command: [/usr/bin/python3, %[3]s/pika_load.py, deaf]}
`

	t.Run("three languages, a leak and a stall", func(t *testing.T) {
		w := newWorkspace(t)
		w.write("endurance.yaml", file, rabbit.URL, rabbit.Management, testdata)
		run := w.run(1, "endurance", "-f", "endurance.yaml", "--fast", "--cycles", "24", "--json")
		report := run.report()
		for _, healthy := range []string{"python", "ruby", "go"} {
			report.passed(healthy, 20)
		}
		w.contains(report.failed("leaky", event.Descriptors).Detail, "/dev/null")
		w.contains(report.failed("deaf", event.Progress).Message, "cycle 3")
		if bystander.IsClosed() {
			t.Error("the bystander's connection was closed")
		}

		markdown := w.read("reports/*.md")
		w.contains(markdown, "\n**FAILED**\n", "## What failed", "\n- leaky ", "\n- deaf ")
		if blocked := regexp.MustCompile(`(?m)^- .*\b(python|ruby|go)\b`).FindString(markdown); blocked != "" {
			t.Errorf("a release gate would block a healthy client on: %s", blocked)
		}
		w.replaysByteForByte(1)
		w.keepsSecret(rabbit.Password, run)
	})

	t.Run("a refusing API starts nothing", func(t *testing.T) {
		w := newWorkspace(t)
		w.write("soak.yaml", file+"managementPassword: not-the-password\n", rabbit.URL, rabbit.Management, testdata)
		w.keepsSecret("not-the-password", w.run(2, "run").says("401"))
		if started := logged[*event.Started](w); len(started) > 0 {
			t.Errorf("started %+v", started)
		}
	})

	t.Run("behind a port mapping every connection is closed", func(t *testing.T) {
		w := newWorkspace(t)
		w.write("soak.yaml", file, rabbit.URLVia(testbed.Forward(t, rabbit.Addr)), rabbit.Management, testdata)
		w.run(0, "run", "--clients", "python,go", "--json", "--cycles", "6", "--cycle-seconds", "0.7",
			"--sample-seconds", "1", "--reading-gap-seconds", "0.3").report().passed("python", 5)
		if !logged[*event.Close](w)[0].Unmatched || !bystander.IsClosed() {
			t.Errorf("first close: %+v; bystander closed: %t", logged[*event.Close](w)[0], bystander.IsClosed())
		}
	})
}

// replaysByteForByte insists that a replay, in another folder, writes the live run's files.
func (w *workspace) replaysByteForByte(code int) {
	w.Helper()
	elsewhere := newWorkspace(w.T)
	elsewhere.write("copy.jsonl", "%s", w.read(logPattern))
	elsewhere.run(code, "replay", "copy.jsonl", "--report-dir", "again")
	for _, pattern := range []string{"reports/*.md", "reports/*.json", "reports/*.html", ".chaos/*.tsv", ".chaos/*.closes"} {
		if live, again := w.read(pattern), elsewhere.read("again/"+filepath.Base(w.only(pattern))); live != again {
			w.Errorf("the replay's %s differs from the live one:\n%.3000s\n%.3000s", pattern, live, again)
		}
	}
}

// keepsSecret insists that a secret is in none of the files that soakctl wrote, nor in what it printed.
func (w *workspace) keepsSecret(secret string, c *command) {
	w.Helper()
	texts := map[string]string{"the output": c.stdout.String() + c.stderr.String()}
	for _, path := range append(w.glob("reports/*"), w.glob(".chaos/soak-*")...) {
		text, err := os.ReadFile(path)
		w.must(err)
		texts[path] = string(text)
	}
	for name, text := range texts {
		if strings.Contains(text, secret) {
			w.Errorf("%s holds the secret", name)
		}
	}
}
