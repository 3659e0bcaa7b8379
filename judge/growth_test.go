package judge_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

type alteration = func(*script, *event.ClientReading)

func leakEvery(n int) alteration {
	return func(s *script, r *event.ClientReading) { *r.Descriptors += int64(s.cycle / n) }
}

func threadsAtEnd(threads int64) alteration {
	return func(s *script, r *event.ClientReading) {
		if s.phase == event.PhaseFinal {
			*r.Threads = threads
		}
	}
}

func java(retainedKB int) alteration {
	return func(s *script, r *event.ClientReading) {
		heap, collections := int64(20_000+2000*s.cycle), int64(1+s.cycle/25)
		*r.RSSKB += heap
		r.JVM = &event.JVM{PID: 7, HeapResidentKB: &heap, Collections: collections, SurvivedKB: 1500 + (collections-1)*25*int64(retainedKB)}
	}
}

func TestGrowth(t *testing.T) {
	known := func(p *event.Plan) {
		p.Limits.Known = []event.KnownUpstream{{Client: name, Kind: event.Threads, Factor: 1, PerRecovery: 1.05, Plus: 16}}
	}
	creep := func(s *script, r *event.ClientReading) { *r.RSSKB += int64(200 * s.cycle) }
	for _, c := range []struct {
		name  string
		plan  func(*event.Plan)
		alter alteration
		want  []string
	}{
		{name: "healthy"},
		{name: "at the allowance", alter: threadsAtEnd(24)},
		{name: "past the allowance", alter: threadsAtEnd(25), want: []string{"failed threads allowance"}},
		{name: "at the known ceiling", plan: known, alter: threadsAtEnd(87), want: []string{"known threads allowance"}},
		{name: "past the known ceiling", plan: known, alter: threadsAtEnd(88), want: []string{"failed threads allowance"}},
		{
			name: "a known trend", plan: known, want: []string{"known threads trend"},
			alter: func(s *script, r *event.ClientReading) { *r.Threads += int64(s.cycle / 5) },
		},
		{name: "inside the allowance", alter: leakEvery(5), want: []string{"failed descriptors trend"}},
		{name: "without trends", plan: func(p *event.Plan) { p.Gate = event.Allowances }, alter: leakEvery(5)},
		{name: "ten recoveries", plan: func(p *event.Plan) { p.Schedule.Cycles = 10 }, alter: leakEvery(1), want: []string{"failed descriptors trend"}},
		{name: "a long run", plan: func(p *event.Plan) { p.Schedule.Cycles = 100_000 }, alter: leakEvery(8000), want: []string{"failed descriptors trend"}},
		{name: "memory creeps", alter: creep, want: []string{"suspect memory trend"}},
		{name: "strict", plan: func(p *event.Plan) { p.Limits.Strict = true }, alter: creep, want: []string{"failed memory trend"}},
		{name: "released in the cool-down", alter: func(s *script, r *event.ClientReading) {
			if s.phase == event.PhaseCycling {
				*r.Threads += int64(s.cycle)
			}
		}},
		{name: "left to the collector", want: []string{"suspect descriptors collected"}, alter: func(s *script, r *event.ClientReading) {
			*r.Descriptors += int64(5 * (s.cycle % 10))
		}},
		{name: "a gauge", want: []string{"failed goroutines trend"}, alter: func(s *script, r *event.ClientReading) {
			r.Gauges = map[string]float64{"goroutines": float64(20 + s.cycle), "heapBytes": float64(2<<20 + 16*s.cycle), "queue": float64(s.cycle % 3)}
		}},
		{name: "child processes", want: []string{"failed processes allowance"}, alter: func(s *script, r *event.ClientReading) {
			r.Processes += s.cycle / 6
		}},
		{name: "one process in a large tree", want: []string{"failed memory process-allowance"}, alter: func(s *script, r *event.ClientReading) {
			r.Tree = []event.Process{{PID: 1, Usage: usage(45_000, 5, 4)}, {PID: 2, Usage: usage(1000+50*s.cycle, 5, 4)}}
		}},
		{name: "a JVM filling its heap", alter: java(0)},
		{name: "a JVM that never collects", want: []string{"suspect memory uncollected"}, alter: func(s *script, r *event.ClientReading) {
			java(0)(s, r)
			r.JVM.Collections = 1
		}},
		{name: "a JVM that gains until its collections stop", alter: collectedEarly(4000, 8000, 12_000, 16_000), want: []string{"suspect memory uncollected"}},
		{name: "a JVM that has levelled off when they stop", alter: collectedEarly(4000, 12_000, 16_000, 16_100)},
		{name: "a JVM that retains", alter: java(512), want: []string{"suspect memory trend"}},
		{name: "a JVM that retains much", alter: java(2000), want: []string{"failed memory allowance"}},
		{name: "a second connection", want: []string{"suspect descriptors connections"}, alter: func(s *script, r *event.ClientReading) {
			*r.Connections += int64(s.cycle / 50)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := endurancePlan()
			if c.plan != nil {
				c.plan(plan)
			}
			expect(t, soak(plan, c.alter), c.want...)
		})
	}
}

func TestALeakIsNamed(t *testing.T) {
	plan := endurancePlan()
	plan.Faults.Kinds = event.NetworkFaults
	// The fourth fault in each five is the handshake.
	s := begin(plan, func(s *script, r *event.ClientReading) { *r.Descriptors += int64((s.cycle + 1) / 5) })
	inventory := func(phase event.PhaseName, sockets int64) {
		s.emit(&event.Inventory{Client: name, Phase: phase, Holdings: []event.Holding{
			{Kind: event.Descriptors, Label: "pipes", Count: 9},
			{Kind: event.Descriptors, Label: "sockets in CLOSE_WAIT", Count: sockets},
		}})
	}
	inventory(event.PhaseBaseline, 1)
	s.baseline()
	s.cycles(200)
	inventory(event.PhaseFinal, 41)
	v := s.finish()
	expect(t, v, "failed descriptors allowance")
	f := v.Findings[0]
	if f.Fault != event.FaultHandshake || f.Detail != "40 sockets in CLOSE_WAIT" || f.Shape != event.ShapeSustained || f.Follows != "recoveries" {
		t.Errorf("got %+v", f)
	}
	if math.Abs(*f.PerRecovery-0.2) > 0.01 || *f.Low > 0.2 || *f.High < 0.2 {
		t.Errorf("rate %v (%v to %v), want 0.2", *f.PerRecovery, *f.Low, *f.High)
	}
	says(t, f, "only after handshake: 40 sockets in CLOSE_WAIT")
}

func TestWhatAFaultHoldsInPassingIsNotBlamed(t *testing.T) {
	plan := endurancePlan()
	plan.Faults.Kinds = event.NetworkFaults
	passing := func(s *script, r *event.ClientReading) {
		if s.phase == event.PhaseCycling && s.fault() == event.FaultClose {
			*r.Descriptors += 3
		}
	}
	for fault, leak := range map[event.FaultKind]alteration{
		"":                   leakEvery(1),
		event.FaultHandshake: func(s *script, r *event.ClientReading) { *r.Descriptors += 2 * int64((s.cycle+1)/5) },
	} {
		v := soak(plan, func(s *script, r *event.ClientReading) { passing(s, r); leak(s, r) })
		expect(t, v, "failed descriptors allowance")
		if f := v.Findings[0]; f.Fault != fault || strings.Contains(f.Message, "close") {
			t.Errorf("want %q to be blamed: %s", fault, f.Message)
		}
	}
}

func TestNoiseBlamesNoFault(t *testing.T) {
	plan := endurancePlan()
	plan.Faults.Kinds = event.NetworkFaults
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		v := soak(plan, func(s *script, r *event.ClientReading) { *r.RSSKB += int64(200*s.cycle) + random.Int64N(2000) })
		for _, f := range v.Findings {
			if f.Fault != "" {
				t.Errorf("seed %d: %s", seed, f.Message)
			}
		}
	}
}

func TestAReadingThatAFaultOvertookIsLeftOut(t *testing.T) {
	s := begin(endurancePlan(), leakEvery(5))
	s.baseline()
	for range s.plan.Schedule.Cycles {
		s.cut(event.Hit{Connections: 1})
		midCut := s.reading()
		*midCut.Descriptors = 3
		s.emit(&event.Reading{Phase: event.PhaseCycling, Cycle: s.cycle - 1, Clients: []event.ClientReading{midCut}})
		s.now++
		s.recover(0.25)
	}
	expect(t, s.finish(), "failed descriptors trend")
}

func TestALeakWithTimeBlamesNoFault(t *testing.T) {
	v := soak(endurancePlan(), func(s *script, r *event.ClientReading) { *r.Threads += int64(s.now / 2) })
	expect(t, v, "failed threads allowance")
	if f := v.Findings[0]; f.Follows != "time" || f.Fault != "" {
		t.Errorf("got %+v", f)
	}
}

func TestWithoutFaultsRatesArePerHour(t *testing.T) {
	plan := endurancePlan()
	plan.Faults.Kinds = nil
	s := begin(plan, func(s *script, r *event.ClientReading) { *r.Descriptors += int64(s.now / 300) })
	s.baseline()
	s.read(event.PhaseCycling, 120, 30)
	v := s.finish()
	expect(t, v, "failed descriptors trend")
	if perHour := *v.Findings[0].PerHour; math.Abs(perHour-12) > 1 {
		t.Errorf("%v per hour, want 12", perHour)
	}
}

func TestAPassHasItsFigures(t *testing.T) {
	c := soak(endurancePlan(), nil).Clients[0]
	if *c.Recoveries != 60 || c.RecoverySeconds.Median != 0.25 || *c.DialsPerRecovery != 2 || *c.After.Threads != 8 {
		t.Errorf("got %+v", c)
	}
	if d := c.Trends[0]; d.Kind != event.Descriptors || d.Shape != event.ShapeFlat || *d.Detectable != 8.0/60 {
		t.Errorf("got %+v", d)
	}
}

// collectedEarly is a JVM that collects every eighth cycle, as often as there are figures of what survived.
func collectedEarly(survivedKB ...int64) alteration {
	return func(s *script, r *event.ClientReading) {
		n := min(s.cycle/8, len(survivedKB)-1)
		r.JVM = &event.JVM{PID: 7, HeapResidentKB: new(int64(20_000)), Collections: int64(n + 1), SurvivedKB: survivedKB[n]}
	}
}

func TestAHeapThatNoLateCollectionSawStatesNoSmallestLeak(t *testing.T) {
	for want, alter := range map[bool]alteration{
		false: collectedEarly(4000, 4000), true: collectedEarly(4000, 4000, 4000, 4000, 4000, 4000, 4000),
	} {
		trends := soak(endurancePlan(), alter).Clients[0].Trends
		stated := slices.ContainsFunc(trends, func(t event.Trend) bool { return t.Kind == event.Memory && t.Detectable != nil })
		if stated != want {
			t.Errorf("a smallest leak of memory is stated: %t, want %t", stated, want)
		}
	}
}
