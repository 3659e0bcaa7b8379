package reporter

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

var testStart = time.Date(2026, 10, 3, 12, 0, 0, 0, time.UTC)

// script writes a run's events as the stages would.
type script struct {
	plan *event.Plan
	each func(event.Event)
	seq  uint64
	now  float64
}

func testPlan(clients ...string) *event.Plan {
	plan := &event.Plan{
		Stamp: "20261003-120000", Workspace: "/ws", Gate: event.Endurance,
		Files:    event.Files{Log: "/ws/.chaos/s.events.jsonl", Markdown: "/ws/reports/s.md", TSV: "/ws/.chaos/s.tsv"},
		Schedule: event.Schedule{Cycles: 4, CycleSeconds: 15, SampleSeconds: 30, WarmupSeconds: 120, CooldownSeconds: 60, Readings: 1},
		Faults:   event.Faults{Kinds: []event.FaultKind{event.FaultReset}},
		Limits:   event.Limits{Descriptors: 16, Threads: 16, MemoryFactor: 2, ErrorRate: 1},
	}
	for _, name := range clients {
		plan.Clients = append(plan.Clients, event.Client{Name: name})
	}
	return plan
}

func filesIn(dir string) event.Files {
	base := filepath.Join(dir, "out", "s")
	return event.Files{Markdown: base + ".md", JSON: base + ".json", HTML: base + ".html", TSV: base + ".tsv", Closes: base + ".closes", CSV: base + ".csv", JUnit: base + ".xml"}
}

// begin starts a run into a fold that writes every format.
func begin(t testing.TB, plan *event.Plan) (*script, *Fold) {
	f := New(filesIn(t.TempDir()))
	t.Cleanup(func() { _ = f.Close() })
	s := &script{plan: plan, each: f.Add}
	s.send(plan)
	return s, f
}

func (s *script) send(p event.Payload) uint64 { return s.sendFrom("conductor", s.now, p) }

func (s *script) sendFrom(source event.Source, elapsed float64, p event.Payload) uint64 {
	s.seq++
	s.each(event.Event{V: event.Version, Seq: s.seq, At: testStart.Add(event.Duration(s.now)), Elapsed: elapsed, Type: p.Type(), Source: source, Data: p})
	return s.seq
}

func usage(rssKB, fds, threads int64) event.Usage {
	return event.Usage{RSSKB: &rssKB, Descriptors: &fds, Threads: &threads}
}

func reading(client string, fds int64) event.ClientReading {
	return event.ClientReading{Client: client, Usage: usage(44000, fds, 10), Published: new(int64(7)), Consumed: new(int64(6))}
}

// read takes one reading a second later, and gives the command's number.
func (s *script) read(phase event.PhaseName, clients ...event.ClientReading) uint64 {
	s.now++
	to := s.send(&event.Read{Phase: phase})
	s.send(&event.Reading{Answer: event.Answer{To: to}, Phase: phase, Clients: clients})
	return to
}

func (s *script) census(to uint64, connections int) {
	s.send(&event.Census{Answer: event.Answer{To: to}, Connections: &connections})
}

// soak plays a whole run in which the first client leaks a descriptor a recovery.
func (s *script) soak() {
	all := func(cycle int) (clients []event.ClientReading) {
		for _, c := range s.plan.Clients {
			clients = append(clients, reading(c.Name, int64(20+cycle)))
			cycle = 0
		}
		return clients
	}
	s.send(&event.Phase{Name: event.PhaseBaseline})
	s.census(s.read(event.PhaseBaseline, all(0)...), 6)
	s.send(&event.Phase{Name: event.PhaseCycling})
	for cycle := 1; cycle <= s.plan.Schedule.Cycles; cycle++ {
		s.now += s.plan.Schedule.CycleSeconds
		s.send(&event.Fault{Cycle: cycle, Kind: event.FaultReset})
		closed := &event.Close{Cycle: cycle, Fault: event.FaultReset, Remaining: new(cycle % 3)}
		for _, c := range s.plan.Clients {
			closed.Hits = append(closed.Hits, event.Hit{Client: c.Name, Connections: 1})
		}
		s.send(closed)
		for _, settled := range all(cycle) {
			s.send(&event.Recovery{Client: settled.Client, Cycle: cycle, Seconds: 0.2, Settled: &settled})
		}
	}
	s.send(&event.Phase{Name: event.PhaseFinal})
	s.census(s.read(event.PhaseFinal, all(s.plan.Schedule.Cycles)...), 5)
}

// verdict fails where a finding does.
func (s *script) verdict(findings ...event.Finding) *event.Verdict {
	v := &event.Verdict{Outcome: event.Passed, Findings: findings}
	for _, c := range s.plan.Clients {
		v.Clients = append(v.Clients, event.ClientVerdict{
			Client: c.Name, Before: usage(44000, 20, 10), After: usage(45055, 24, 10), Recoveries: new(s.plan.Schedule.Cycles),
		})
	}
	for _, f := range findings {
		if f.Status == event.StatusFailed {
			v.Outcome = event.Failed
		}
	}
	return v
}

func finding(client string, kind event.Kind, status event.Status, rest string) event.Finding {
	return event.Finding{Client: client, Kind: kind, Status: status, Message: client + " " + rest}
}

func leak(client string) event.Finding {
	f := finding(client, event.Descriptors, event.StatusFailed, "leaks 1.00 descriptors per recovery")
	f.PerRecovery, f.Shape, f.Limit, f.SinceCycle, f.Detail = new(1.0), event.ShapeSustained, new(36.0), new(1), "4 sockets in CLOSE_WAIT"
	return f
}

// written writes the files, and gives their contents by extension.
func written(t testing.TB, f *Fold, v *event.Verdict) map[string]string {
	t.Helper()
	paths, err := f.WriteFiles(v)
	if err != nil {
		t.Fatal(err)
	}
	contents := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		contents[filepath.Ext(path)] = string(data)
	}
	return contents
}

func summary(t testing.TB, f *Fold, v *event.Verdict, terminal Terminal) string {
	t.Helper()
	var b strings.Builder
	if err := f.WriteSummary(&b, v, terminal); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func wantAll(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.4000s", part, text)
		}
	}
}

func wantNone(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.4000s", part, text)
		}
	}
}
