package judge_test

import (
	"math"
	"slices"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

func driftPlan() *event.Plan {
	return &event.Plan{
		Clients:  []event.Client{{Name: name, Samples: true, Activity: map[string]string{"driver": "mcp"}}},
		Schedule: event.Schedule{DurationSeconds: 60, WarmupSeconds: 10, SampleSeconds: 5},
		Gate:     event.Drift,
		Limits: event.Limits{
			MemoryFactor: 1.15, LatencyFactor: 2, ErrorRate: 0.01, StallSeconds: 60,
			Instrument: []event.Kind{event.Descriptors},
		},
	}
}

// tree is a reading of a driver and its server.
type tree struct {
	*event.ClientReading
	parent, child *event.Process
}

func steady(plan *event.Plan, alter func(now float64, t tree)) *script {
	s := begin(plan, func(s *script, r *event.ClientReading) {
		r.Processes, r.P99Ms, r.Failed = 2, new(1.0), new(int64(0))
		r.Tree = []event.Process{{PID: 1, Usage: usage(20_000, 8, 6)}, {PID: 2, Name: "server", Usage: usage(30_000, 5, 4)}}
		if alter != nil {
			alter(s.now, tree{r, &r.Tree[0], &r.Tree[1]})
		}
	})
	s.read(event.PhaseSteady, int(plan.Schedule.DurationSeconds/plan.Schedule.SampleSeconds), plan.Schedule.SampleSeconds)
	return s
}

// churn replaces the server every 15 s, and gives the reading's age within a lifetime.
func churn(now float64, t tree) float64 {
	t.child.PID += int(now / 15)
	return math.Mod(now, 15)
}

func TestDrift(t *testing.T) {
	churning := func(p *event.Plan) { p.Clients[0].Activity["churn"] = "15" }
	own := func(p *event.Plan) { p.Clients[0].Activity = nil }
	spike := func(now float64, t tree) { *t.P99Ms += 9 * math.Floor(now/60) }
	parentGrows := func(now float64, t tree) { *t.parent.RSSKB += int64(200 * now) }
	rowAgainstRow := func(p *event.Plan) { p.Schedule.Readings = 1 }
	at := func(now float64, times ...float64) int64 {
		if slices.Contains(times, now) {
			return 1
		}
		return 0
	}
	oneThread := func(runtime event.Runtime) func(float64, tree) {
		return func(now float64, t tree) { t.child.Runtime = runtime; *t.child.Threads += int64(now / 35) }
	}
	// late adds to the p99, the p50 and the machine's lag from 40 s on.
	late := func(p99, p50, lag float64) func(float64, tree) {
		return func(now float64, t tree) {
			on := math.Floor(now / 40)
			t.P99Ms, t.P50Ms, t.LagMs = new(1+on*p99), new(0.2+on*p50), new(1+on*lag)
		}
	}
	busy := func(alter func(float64, tree)) func(float64, tree) {
		return func(now float64, t tree) { alter(now, t); *t.LagMs += 10 }
	}
	night := func(p *event.Plan) {
		p.Schedule = event.Schedule{DurationSeconds: 21_600, WarmupSeconds: 600, SampleSeconds: 30}
	}
	closely := func(p *event.Plan) { churning(p); p.Schedule.SampleSeconds = 1 }
	// pauses has no call answered in the last five seconds of each lifetime.
	pauses := func(timeouts int64) func(float64, tree) {
		return func(now float64, t tree) {
			lifetimes := int64(now / 15)
			*t.Consumed, *t.Failed = 1000*lifetimes+100*int64(min(churn(now, t), 10)), timeouts*lifetimes
			*t.Published = *t.Consumed
		}
	}
	dies := func(at float64) func(float64, tree) {
		return func(now float64, t tree) {
			if now > at {
				t.Tree, t.Processes, t.Usage = nil, 1, t.parent.Usage
			}
		}
	}
	for _, c := range []struct {
		name  string
		plan  func(*event.Plan)
		alter func(float64, tree)
		want  []string
		says  string
	}{
		{name: "healthy"},
		{name: "the instrument's memory", alter: parentGrows},
		{name: "a driver's memory", plan: own, alter: parentGrows, want: []string{"failed memory drift"}, says: "parent process"},
		{
			name: "a steady leak", want: []string{"failed memory drift"}, says: "720000kB per hour",
			alter: func(now float64, t tree) { *t.child.RSSKB += int64(200 * now) },
		},
		{
			name: "a leak inside the limit", want: []string{"suspect memory trend"}, says: "per call",
			alter: func(now float64, t tree) { *t.child.RSSKB += int64(60 * now) },
		},
		{
			name: "a step", want: []string{"failed descriptors drift"}, says: "step at 35s",
			alter: func(now float64, t tree) { *t.child.Descriptors += int64(now / 35) },
		},
		{
			name: "a thread dies", want: []string{"failed threads drift"}, says: "fell from 4 to 3",
			alter: func(now float64, t tree) { *t.child.Threads -= int64(now / 35) },
		},
		{name: "a descriptor flickers", alter: func(now float64, t tree) { *t.child.Descriptors += int64(now/5+1) % 2 }},
		{name: "a flicker that ends high", alter: func(now float64, t tree) { *t.child.Descriptors += at(now, 30, 40, 55, 60) }},
		{name: "a flicker that ends low", alter: func(now float64, t tree) { *t.child.Threads -= at(now, 30, 55, 60) }},
		{
			name: "a leak above a flicker", want: []string{"failed descriptors drift"},
			alter: func(now float64, t tree) { *t.child.Descriptors += at(now, 20, 30) + 2*int64(now/50) },
		},
		{name: "one more thread", alter: oneThread(""), want: []string{"failed threads drift"}},
		{name: "one more thread in a Go server", alter: oneThread(event.Go), want: []string{"suspect threads drift"}, says: "its runtime"},
		{name: "one more thread in a Go server, row against row", plan: rowAgainstRow, alter: oneThread(event.Go), want: []string{"failed threads drift"}},
		{
			name: "a Go server leaks threads", want: []string{"failed threads drift"},
			alter: func(now float64, t tree) { t.child.Runtime = event.Go; *t.child.Threads += int64(now / 5) },
		},
		{name: "the machine gets busy", alter: late(8, 0.1, 6), want: []string{"suspect latency latency"}, says: "its own lag was 1ms and then 7ms"},
		{name: "the machine is busy throughout", alter: busy(late(3, 0, 0)), want: []string{"suspect latency latency"}},
		{name: "the server slows on a busy machine", alter: busy(late(3, 3, 0)), want: []string{"failed latency latency"}},
		{name: "the server slows as the machine gets busy", alter: late(8, 7, 6), want: []string{"failed latency latency"}},
		{name: "the tail grows by more than the machine explains", alter: late(80, 0.1, 6), want: []string{"failed latency latency"}},
		{name: "the tail grows on an idle machine", alter: late(3, 0, 0.2), want: []string{"failed latency latency"}},
		{
			name: "hangs near the end", want: []string{"failed progress answering"}, says: "hung",
			alter: func(now float64, t tree) {
				*t.Consumed, *t.Failed = min(*t.Consumed, 5500), int64(now/60)
				*t.Published = *t.Consumed + *t.Failed
			},
		},
		{
			name: "a driver has not printed its last row", plan: own,
			alter: func(_ float64, t tree) {
				*t.Published, t.Consumed, t.Samples = min(*t.Published, 5500), nil, min(t.Samples, 56)
			},
		},
		{
			name: "a driver hangs two rows before the end", plan: own, want: []string{"failed progress answering"},
			alter: func(_ float64, t tree) {
				*t.Published, t.Consumed, t.Samples = min(*t.Published, 5000), nil, min(t.Samples, 51)
			},
		},
		{
			name: "a CSV without latencies", plan: func(p *event.Plan) { own(p); p.Imported = event.CMCP }, want: []string{"suspect latency readable"},
			alter: func(_ float64, t tree) { t.P99Ms = nil },
		},
		{name: "a Go server's poller opens late in each lifetime", plan: churning, alter: func(now float64, t tree) {
			t.child.Runtime = event.Go
			*t.child.Descriptors += 2 * int64(churn(now, t)/10)
		}},
		{name: "one slow window", alter: spike},
		{
			name: "slows down, bar one fast window", want: []string{"failed latency latency"},
			alter: func(now float64, t tree) { *t.P99Ms += 50 * float64(at(now, 40, 45, 50, 55)) },
		},
		{
			name: "a p99 that is all noise", want: []string{"suspect latency latency"}, says: "varies too much",
			alter: func(now float64, t tree) { *t.P99Ms += 4 * float64(at(now, 15, 30, 50, 60)) },
		},
		{
			name: "a leak with one low last reading", want: []string{"failed memory drift"}, says: "720000kB per hour",
			alter: func(now float64, t tree) { *t.child.RSSKB += int64(200*now) * (1 - at(now, 60)) },
		},
		{
			name: "a runaway in a night's last minutes", plan: night, want: []string{"failed descriptors drift"}, says: "too late in the run",
			alter: func(now float64, t tree) { *t.child.Descriptors += int64(max(0, now-21_300)) },
		},
		{name: "one high reading at a night's end", plan: night, alter: func(now float64, t tree) { *t.child.Descriptors += 9 * at(now, 21_600) }},
		{
			name: "a night ends high in a collector's tooth", plan: night,
			alter: func(now float64, t tree) { *t.child.RSSKB += int64(40 * max(0, math.Mod(now-30, 3600)-3300)) },
		},
		{name: "a server that starts a helper for each call", alter: func(now float64, t tree) {
			t.Processes, t.Tree = 3, append(t.Tree, event.Process{PID: 100 + int(now), Name: "sleep", Usage: usage(900, 3, 1)})
		}},
		{
			name: "short lifetimes under a large supervisor", plan: churning, want: []string{"suspect liveness lifetimes"},
			alter: func(now float64, t tree) {
				t.Processes, t.Tree = 3, append(t.Tree, event.Process{PID: 100 + int(now/10), Name: "small", Usage: usage(2000, 5, 4)})
			},
		},
		{name: "a server that is not watched", alter: dies(0), want: []string{"suspect liveness server"}},
		{
			name: "a cMCP driver's server dies before the first reading", alter: dies(0), want: []string{"failed liveness server"},
			plan: func(p *event.Plan) { own(p); p.Clients[0].Command = []string{"tests/soak/soak_driver"} },
		},
		{name: "a load with no server", plan: own, alter: dies(0)},
		{name: "a hang in each lifetime", plan: closely, alter: pauses(1), want: []string{"failed progress hanging"}, says: "hung 3 times"},
		{name: "a slow start of each lifetime", plan: closely, alter: pauses(0)},
		{name: "one slow window, row against row", plan: rowAgainstRow, alter: spike, want: []string{"failed latency latency"}},
		{
			name: "slows down", want: []string{"failed latency latency"}, says: "change of regime at 40s",
			alter: func(now float64, t tree) { *t.P99Ms += 4 * math.Floor(now/40) },
		},
		{
			name: "only errors", want: []string{"failed errors errors"},
			alter: func(_ float64, t tree) { t.Failed, t.Consumed = t.Published, new(int64(0)) },
		},
		{
			name: "hangs", want: []string{"failed progress moving"},
			alter: func(_ float64, t tree) { *t.Published = min(*t.Published, 3000); t.Consumed = t.Published },
		},
		{name: "the server dies in the warm-up", alter: dies(6), want: []string{"failed liveness children"}},
		{name: "a driver's server dies", plan: own, alter: dies(30), want: []string{"failed liveness children"}},
		{name: "a wrapper's helper ends in the warm-up", plan: own, alter: dies(6)},
		{name: "the server is replaced unasked", alter: func(now float64, t tree) { t.child.PID += int(now / 35) }, want: []string{"failed liveness children"}},
		{name: "churn", plan: churning, alter: func(now float64, t tree) {
			if churn(now, t) == 0 {
				t.child.Usage = usage(3000, 3, 1)
			}
		}},
		{
			name: "a leak under churn", plan: churning, want: []string{"failed memory lifetimes"}, says: "3 of 3 lifetimes",
			alter: func(now float64, t tree) { *t.child.RSSKB += int64(600 * churn(now, t)) },
		},
		{
			name: "a leak under churn in a CSV", plan: func(p *event.Plan) { own(p); p.Imported = event.CMCP }, want: []string{"failed descriptors lifetimes"},
			alter: func(now float64, t tree) { *t.child.Descriptors += int64(math.Mod(now, 15)) },
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := driftPlan()
			if c.plan != nil {
				c.plan(plan)
			}
			v := steady(plan, c.alter).decide()
			expect(t, v, c.want...)
			if c.says != "" {
				says(t, v.Findings[0], c.says)
			}
		})
	}
}

func TestOnlyThePollerIsAGoRuntimesOwn(t *testing.T) {
	for label, want := range map[string]string{"eventpoll descriptors": "suspect", "pipe ends": "failed"} {
		s := steady(driftPlan(), func(now float64, t tree) {
			t.child.Runtime = event.Go
			*t.child.Descriptors += 2 * int64(now/35)
		})
		s.emit(&event.Inventory{Client: name, Phase: event.PhaseSteady, Holdings: []event.Holding{{Kind: event.Descriptors, Label: "files", Count: 5}}})
		s.emit(&event.Inventory{Client: name, Phase: event.PhaseSteady, Holdings: []event.Holding{{Kind: event.Descriptors, Label: label, Count: 1}}})
		expect(t, s.decide(), want+" descriptors drift")
	}
}

func TestDriftWithTooLittleEvidenceIsIncomplete(t *testing.T) {
	short := driftPlan()
	short.Schedule.WarmupSeconds = 50
	for name, s := range map[string]*script{
		"a long warm-up": steady(short, nil),
		"short lifetimes under a wrapper": steady(driftPlan(), func(now float64, t tree) {
			t.child.Name, t.child.Usage = "sh", usage(900, 3, 1)
			t.Processes, t.Tree = 3, append(t.Tree, event.Process{PID: 100 + int(now/10), Name: "server", Usage: usage(2000, 5, 4)})
		}),
		"short lifetimes": steady(driftPlan(), func(now float64, t tree) { t.child.PID += int(now / 10) }),
	} {
		if v := s.decide(); v.Outcome != event.Incomplete || v.Reason == "" {
			t.Errorf("%s: %+v", name, v)
		}
	}
}

func TestADriverMayEndOnTime(t *testing.T) {
	for duration, want := range map[float64][]string{65: nil, 70: {"failed liveness running"}} {
		plan := driftPlan()
		s := steady(plan, nil)
		plan.Schedule.DurationSeconds = duration
		s.emit(&event.Exited{Client: name, Code: new(0)}, &event.Reading{Clients: []event.ClientReading{{Client: name, Gone: true}}})
		v := s.decide()
		expect(t, v, want...)
		if parts := v.Clients[0].Parts; len(parts) != 2 || *parts[1].After.RSSKB != 30_000 {
			t.Errorf("parts: %+v", parts)
		}
	}
}

func TestASteadyLoadThatStopsReportingLatencyIsNotClean(t *testing.T) {
	until := func(seconds float64) event.Verdict {
		return steady(driftPlan(), func(now float64, t tree) {
			if now > seconds {
				t.P99Ms = nil
			}
		}).decide()
	}
	expect(t, until(0))
	expect(t, until(5), "suspect latency readable")
	expect(t, until(30), "suspect latency readable")
	expect(t, until(60))
}

func TestTheLoadEnginesEndNamesItsCause(t *testing.T) {
	s := steady(driftPlan(), nil)
	s.emit(&event.Exited{Client: name, Code: new(1), Tail: []string{"the server died (exit status 3)", `{"published":9}`}})
	v := s.decide()
	expect(t, v, "failed liveness running")
	says(t, v.Findings[0], "the load engine exited with status 1", ": the server died (exit status 3)")
}
