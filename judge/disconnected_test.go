package judge_test

import (
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

func TestAClientWithoutSamplesThatStaysDisconnected(t *testing.T) {
	for name, test := range map[string]struct {
		missedEarly, missedLast int
		finalConnections        int64
		want                    []string
	}{
		"for good":                 {0, 20, 0, []string{"failed progress disconnected"}},
		"for the last fault only":  {0, 1, 0, []string{"suspect progress disconnected"}},
		"as it often does":         {4, 20, 0, []string{"suspect progress disconnected"}},
		"and is back by the end":   {0, 20, 1, nil},
		"only once the faults end": {0, 0, 0, nil},
	} {
		t.Run(name, func(t *testing.T) {
			plan := endurancePlan()
			plan.Clients[0].Samples = false
			s := begin(plan, func(s *script, r *event.ClientReading) {
				r.Published, r.Consumed, r.Samples = nil, nil, 0
				if s.phase == event.PhaseFinal {
					r.Connections = &test.finalConnections
				}
			})
			s.baseline()
			for range test.missedEarly {
				s.cut(event.Hit{})
			}
			s.cycles(plan.Schedule.Cycles - test.missedEarly - test.missedLast)
			for range test.missedLast {
				s.cut(event.Hit{})
			}
			v := s.finish()
			if expect(t, v, test.want...); test.missedLast == 20 && test.want != nil {
				says(t, v.Findings[0], "reset fault of cycle 40", "the last 20 faults")
			}
		})
	}
}

func TestAClientThatGetsBackOnlySomeConnections(t *testing.T) {
	halved := func(samples bool) event.Verdict {
		plan := endurancePlan()
		plan.Clients[0].Samples = samples
		return soak(plan, func(s *script, r *event.ClientReading) {
			if !samples {
				r.Published, r.Consumed, r.Samples = nil, nil, 0
			}
			if s.cycle == 0 {
				*r.Connections = 2
			}
		})
	}
	expect(t, halved(false), "suspect progress fewer-connections")
	expect(t, halved(true))
}
