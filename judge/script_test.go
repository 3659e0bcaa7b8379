package judge_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge"
)

const name = "worker"

// script plays the conductor and the stages for one client.
type script struct {
	*judge.Fold
	plan *event.Plan
	now  float64
	// cycle is the number of faults so far, and phase the present one.
	cycle int
	phase event.PhaseName
	// alter changes each healthy reading into the client's own.
	alter func(s *script, r *event.ClientReading)
}

func endurancePlan() *event.Plan {
	return &event.Plan{
		Clients:  []event.Client{{Name: name, Samples: true}},
		Schedule: event.Schedule{Cycles: 60, Readings: 3, SampleSeconds: 5},
		Faults:   event.Faults{Kinds: []event.FaultKind{event.FaultReset}, Seconds: 0.3},
		Gate:     event.Endurance,
		Limits: event.Limits{
			Descriptors: 16, Threads: 16, Processes: 4, MemoryFactor: 2,
			ErrorRate: 1, StallSeconds: 60, BlackholeSeconds: 300,
		},
	}
}

func begin(plan *event.Plan, alter func(*script, *event.ClientReading)) *script {
	s := &script{Fold: judge.New(), plan: plan, alter: alter}
	s.emit(plan, &event.Started{Client: name})
	return s
}

func (s *script) emit(payloads ...event.Payload) {
	for _, p := range payloads {
		s.Add(event.Event{Elapsed: s.now, Type: p.Type(), Data: p})
	}
}

func usage(rssKB, descriptors, threads int) event.Usage {
	return event.Usage{RSSKB: new(int64(rssKB)), Descriptors: new(int64(descriptors)), Threads: new(int64(threads))}
}

func (s *script) reading() event.ClientReading {
	r := event.ClientReading{
		Client: name, Usage: usage(50_000, 10, 8), Processes: 1, Connections: new(int64(1)),
		Published: new(int64(100 * s.now)), Consumed: new(int64(100 * s.now)), Samples: int64(s.now) + 1,
	}
	if s.alter != nil {
		s.alter(s, &r)
	}
	return r
}

// read takes n readings in a phase, each after a gap.
func (s *script) read(phase event.PhaseName, n int, gap float64) {
	s.phase = phase
	s.emit(&event.Phase{Name: phase})
	for range n {
		s.now += gap
		s.emit(&event.Reading{Phase: phase, Cycle: s.cycle, Clients: []event.ClientReading{s.reading()}})
	}
}

func (s *script) fault() event.FaultKind {
	kinds := s.plan.Faults.Kinds
	return kinds[(s.cycle-1)%len(kinds)]
}

// cut fires the next fault.
func (s *script) cut(hit event.Hit) {
	s.read(event.PhaseCycling, 0, 0)
	s.cycle++
	hit.Client = name
	s.emit(&event.Fault{Cycle: s.cycle, Kind: s.fault()}, &event.Close{Cycle: s.cycle, Fault: s.fault(), Hits: []event.Hit{hit}})
}

func (s *script) recover(seconds float64) {
	s.emit(&event.Recovery{Client: name, Cycle: s.cycle, Fault: s.fault(), Seconds: seconds, Settled: new(s.reading())})
}

// cycles runs n healthy ones, a second apart.
func (s *script) cycles(n int) {
	for range n {
		s.cut(event.Hit{Connections: 1, Dials: 2})
		s.now++
		s.recover(0.25)
		if s.cycle%5 == 0 {
			s.read(event.PhaseCycling, 1, 0)
		}
	}
}

func (s *script) baseline() { s.read(event.PhaseBaseline, 3, 1) }

func (s *script) coolDown() {
	s.read(event.PhaseCooldown, 6, 5)
	s.read(event.PhaseFinal, 3, 1)
}

func (s *script) decide() event.Verdict {
	s.emit(&event.Decide{})
	return s.Verdict()
}

func (s *script) finish() event.Verdict {
	s.coolDown()
	return s.decide()
}

// soak runs a whole plan.
func soak(plan *event.Plan, alter func(*script, *event.ClientReading)) event.Verdict {
	s := begin(plan, alter)
	s.baseline()
	s.cycles(plan.Schedule.Cycles)
	return s.finish()
}

// expect checks the findings, each given as "status kind rule", and the outcome
// that follows from them.
func expect(t *testing.T, v event.Verdict, want ...string) {
	t.Helper()
	var got []string
	for _, f := range v.Findings {
		got = append(got, fmt.Sprintf("%s %s %s", f.Status, f.Kind, f.Rule))
		t.Log(f.Message)
		if words := strings.Fields(f.Message); words[0] != f.Client || slices.Contains(words, "go") {
			t.Errorf("a release gate would misread %q", f.Message)
		}
	}
	outcome := event.Passed
	if slices.ContainsFunc(want, func(w string) bool { return strings.HasPrefix(w, "failed") }) {
		outcome = event.Failed
	}
	if !slices.Equal(got, want) || v.Outcome != outcome {
		t.Fatalf("got %s %q (%s), want %s %q", v.Outcome, got, v.Reason, outcome, want)
	}
	if _, err := json.Marshal(v); err != nil {
		t.Fatal(err)
	}
}

func says(t *testing.T, f event.Finding, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(f.Message, phrase) {
			t.Errorf("%q lacks %q", f.Message, phrase)
		}
	}
}
