package judge_test

import (
	"encoding/json"
	"reflect"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge"
)

// pausing stops the consumed counter between two times.
func pausing(from, to float64) alteration {
	return func(s *script, r *event.ClientReading) {
		*r.Consumed = int64(100 * (min(s.now, from) + max(0, s.now-to)))
	}
}

func TestValidity(t *testing.T) {
	whole := func(s *script) { s.cycles(60) }
	away := func(seconds int, then func(*script)) func(*script) {
		return func(s *script) {
			s.cycles(5)
			s.cut(event.Hit{Connections: 1})
			s.read(event.PhaseCycling, seconds/5, 5)
			then(s)
		}
	}
	overdue := func(s *script) {
		s.emit(&event.Overdue{Client: name, Cycle: s.cycle, Fault: s.fault(), Seconds: 60, Reason: "it opened no new connection"})
	}
	late := func(s *script) { overdue(s); s.recover(100); s.cycles(5) }
	for _, c := range []struct {
		name  string
		plan  func(*event.Plan)
		alter alteration
		play  func(*script)
		want  []string
		says  string
	}{
		{name: "never hit", want: []string{"failed disturbance disturbed"}, play: func(s *script) { s.cut(event.Hit{}) }},
		{name: "missed once", play: func(s *script) { s.cycles(5); s.cut(event.Hit{}); s.cycles(5) }},
		{
			name: "hardly ever hit", want: []string{"suspect disturbance disturbed"}, says: "only 2 of 60 faults",
			play: func(s *script) {
				s.cycles(2)
				for range 58 {
					s.cut(event.Hit{})
				}
			},
		},
		{name: "never back", play: away(60, overdue), want: []string{"failed progress recovers"}, says: "reset fault of cycle 6"},
		{name: "back late", play: away(100, late), want: []string{"failed progress recovers"}, says: "1m40s"},
		{name: "back within a wider limit", plan: func(p *event.Plan) { p.Limits.StallSeconds = 120 }, play: away(100, late)},
		{name: "late under a tighter limit", plan: func(p *event.Plan) { p.Limits.StallSeconds = 0.2 }, play: whole, want: []string{"failed progress recovers"}},
		{
			name: "a blackhole's wait", plan: func(p *event.Plan) { p.Faults.Kinds[0] = event.FaultBlackhole },
			alter: pausing(8, 208), play: away(200, func(s *script) { s.recover(200) }),
		},
		{
			name: "a restart's gap", alter: pausing(8, 108),
			play: away(0, func(s *script) {
				s.emit(&event.Restart{Stage: event.Faulter})
				s.read(event.PhaseCycling, 1, 100)
				late(s)
			}),
		},
		{name: "stops for good", alter: pausing(50, 1e9), play: whole, want: []string{"failed progress moving"}, says: "from cycle 50"},
		{name: "stalls and resumes", alter: pausing(20, 90), play: func(s *script) { s.cycles(120) }, want: []string{"failed progress moving"}},
		{name: "pauses and resumes", alter: pausing(20, 60), play: func(s *script) { s.cycles(120) }},
		{name: "never moves", alter: pausing(0, 1e9), play: whole, want: []string{"failed progress moving"}},
		{name: "a counter resets", play: whole, alter: func(_ *script, r *event.ClientReading) { *r.Consumed %= 2100 }},
		{
			name: "samples seldom", plan: func(p *event.Plan) { p.Limits.StallSeconds = 10 }, play: whole,
			alter: func(s *script, r *event.ClientReading) {
				r.Samples = 1 + int64(s.now/20)
				r.Published, r.Consumed = new(r.Samples), nil
			},
		},
		{
			name: "idle", plan: func(p *event.Plan) { p.Clients[0].Samples = false }, play: whole,
			alter: func(_ *script, r *event.ClientReading) { r.Published, r.Consumed, r.Samples = nil, nil, 0 },
		},
		{
			name: "owes counters", play: whole, want: []string{"failed progress moving"},
			alter: func(_ *script, r *event.ClientReading) { r.Published, r.Consumed = nil, nil },
		},
		{
			name: "unreadable", play: whole, want: []string{"failed liveness readable"}, says: "permission denied",
			alter: func(_ *script, r *event.ClientReading) { r.Descriptors, r.Unread = nil, "permission denied" },
		},
		{
			name: "an unread metric", play: whole, want: []string{"failed go_goroutines readable"},
			plan: func(p *event.Plan) { p.Clients[0].Metrics = &event.Metrics{Watch: []string{"go_goroutines"}} },
		},
		{
			name: "an error limit and no count of errors", play: whole, want: []string{"suspect errors readable"},
			plan: func(p *event.Plan) { p.Limits.ErrorRate = 0.01 },
		},
		{
			name: "an error limit that holds", play: whole, plan: func(p *event.Plan) { p.Limits.ErrorRate = 0.01 },
			alter: func(_ *script, r *event.ClientReading) { r.Failed = new(int64(0)) },
		},
		{
			name: "a latency limit and no latency", play: whole, want: []string{"suspect latency readable"},
			plan: func(p *event.Plan) { p.Limits.LatencyFactor = 2 },
		},
		{
			name: "a latency limit and no final latency", play: whole, want: []string{"suspect latency readable"},
			plan: func(p *event.Plan) { p.Limits.LatencyFactor = 2 },
			alter: func(s *script, r *event.ClientReading) {
				if s.phase != event.PhaseFinal {
					r.P99Ms = new(1 + s.now)
				}
			},
		},
		{
			name: "a latency limit that holds", play: whole, plan: func(p *event.Plan) { p.Limits.LatencyFactor = 2 },
			alter: func(_ *script, r *event.ClientReading) { r.P99Ms = new(1.0) },
		},
		{
			name: "a zombie", play: whole, want: []string{"failed liveness running"},
			alter: func(s *script, r *event.ClientReading) { r.Gone = s.cycle > 30 },
		},
		{
			name: "dies", want: []string{"failed liveness running"}, says: "exited with status 3 8s into the run, after cycle 5",
			play: func(s *script) { s.cycles(5); s.emit(&event.Exited{Client: name, Code: new(3)}) },
		},
		{
			name: "a lost agent", plan: func(p *event.Plan) { p.Clients[0].Host = "far" }, want: []string{"failed liveness running"},
			play: func(s *script) { s.cycles(5); s.emit(&event.Lost{Host: "far"}) },
		},
		{
			name: "a dial storm", want: []string{"suspect disturbance dial-storm"},
			play: func(s *script) { s.cut(event.Hit{Connections: 1, Dials: 4000}); s.recover(1) },
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := endurancePlan()
			if c.plan != nil {
				c.plan(plan)
			}
			s := begin(plan, c.alter)
			s.baseline()
			c.play(s)
			v := s.finish()
			expect(t, v, c.want...)
			if c.says != "" {
				says(t, v.Findings[0], c.says)
			}
		})
	}
}

func TestAnImportNeedsADip(t *testing.T) {
	for remaining, want := range map[*int][]string{
		new(2): nil,
		new(5): {"failed disturbance disturbed"},
		nil:    {"failed disturbance disturbed"},
	} {
		plan := endurancePlan()
		plan.Imported = event.AceMQ
		s := begin(plan, nil)
		s.baseline()
		s.emit(&event.Census{Connections: new(5)}, &event.Close{Cycle: 1, Remaining: remaining})
		v := s.finish()
		expect(t, v, want...)
		if v.Clients[0].Recoveries != nil {
			t.Error("an import cannot count recoveries")
		}
	}
}

func TestAPassClaimsNoSensitivityThatItsGateLacks(t *testing.T) {
	plan := driftPlan()
	plan.Limits.Descriptors = 50
	v := steady(plan, func(now float64, t tree) {
		*t.child.Descriptors += int64(now / 2)
		*t.Descriptors += int64(now / 2)
	}).decide()
	expect(t, v)
	for _, trend := range v.Clients[0].Trends {
		if watched := trend.Kind == event.Memory; (trend.Detectable != nil) != watched {
			t.Errorf("%s: a smallest leak is stated: %t", trend.Kind, trend.Detectable != nil)
		}
	}
}

func TestTheDecisionEndsTheEvidence(t *testing.T) {
	if v := judge.New().Verdict(); v.Outcome != event.Incomplete {
		t.Errorf("an empty log is %s", v.Outcome)
	}
	s := begin(endurancePlan(), leakEvery(1))
	s.baseline()
	s.cycles(30)
	if v := s.Verdict(); v.Outcome != event.Incomplete || v.Reason == "" || len(v.Findings) != 1 {
		t.Errorf("before the decision: %+v", v)
	}
	decided := s.finish()
	s.emit(&event.Exited{Client: name}, &event.Verdict{Outcome: event.Passed})
	if !reflect.DeepEqual(decided, s.Verdict()) {
		t.Error("events after the decision changed the verdict")
	}
}

// Whatever is missing from a log, the fold gives a verdict that can be written,
// and passes only a client that it has seen hit and read at both ends.
func TestNoEvidenceIsNeverAPass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := endurancePlan()
		plan.Gate = rapid.SampledFrom([]event.Gate{event.Endurance, event.Allowances, event.Drift}).Draw(t, "gate")
		figure := rapid.Ptr(rapid.Int64Range(0, 40), true)
		s := begin(plan, func(_ *script, r *event.ClientReading) {
			if rapid.IntRange(0, 3).Draw(t, "odd") > 0 {
				return
			}
			r.Usage = event.Usage{RSSKB: figure.Draw(t, "rss"), Descriptors: figure.Draw(t, "fds"), Threads: figure.Draw(t, "threads")}
			r.Gauges = map[string]float64{"g": rapid.Float64().Draw(t, "gauge")}
			r.P99Ms = new(rapid.Float64().Draw(t, "p99"))
			r.Tree = []event.Process{{PID: 1, Usage: r.Usage}, {PID: rapid.IntRange(2, 3).Draw(t, "pid"), Usage: r.Usage}}
		})
		steps := []func(){s.baseline, func() { s.cycles(7) }, s.coolDown}
		var done [3]bool
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, 2), 0, 6).Draw(t, "steps") {
			steps[i]()
			done[i] = true
			s.Opinion(event.AskDoomed)
			s.Opinion(event.AskClear)
		}
		v := s.decide()
		if _, err := json.Marshal(judge.Compare(v, v)); err != nil {
			t.Fatal(err)
		}
		if _, err := json.Marshal(v); err != nil {
			t.Fatal(err)
		}
		if v.Outcome == event.Passed && plan.Gate != event.Drift && done != [3]bool{true, true, true} {
			t.Fatalf("passed with only %v", done)
		}
	})
}

func TestMemoryIsBounded(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, gate := range []event.Gate{event.Endurance, event.Drift} {
		plan := endurancePlan()
		plan.Gate = gate
		s := begin(plan, func(s *script, r *event.ClientReading) {
			r.P99Ms = new(s.now)
			r.Tree = []event.Process{{PID: 1, Usage: r.Usage}, {PID: 2 + s.cycle/20, Usage: r.Usage}}
		})
		s.baseline()
		s.cycles(10_000)
		before := live()
		s.cycles(100_000)
		if grown := live() - before; grown > 256<<10 {
			t.Errorf("the %s fold grew by %d bytes", gate, grown)
		}
		runtime.KeepAlive(s)
	}
}

func BenchmarkAdd(b *testing.B) {
	s := begin(endurancePlan(), nil)
	s.baseline()
	recovery := &event.Recovery{Client: name, Fault: event.FaultReset, Settled: new(s.reading())}
	for b.Loop() {
		recovery.Cycle++
		s.Add(event.Event{Data: recovery})
	}
}

func BenchmarkVerdict(b *testing.B) {
	s := begin(endurancePlan(), leakEvery(20))
	s.baseline()
	s.cycles(240)
	for b.Loop() {
		s.Verdict()
	}
}

func TestABaselineWithoutLatencyHasNoBeforeAndAfter(t *testing.T) {
	v := soak(endurancePlan(), func(s *script, r *event.ClientReading) {
		if s.cycle > 0 {
			r.P99Ms = new(float64(s.cycle))
		}
	})
	if got := *v.Clients[0].P99Ms; got.Before != 0 || got.After != 0 || got.Median == 0 {
		t.Errorf("got %+v, want a median alone", got)
	}
}
