package reporter

import (
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

func TestCSVHasOneRowAPeriod(t *testing.T) {
	plan := testPlan("server")
	plan.Gate, plan.Schedule = event.Drift, event.Schedule{DurationSeconds: 60, SampleSeconds: 2}
	s, f := begin(t, plan)
	s.send(&event.Started{Client: "server"})
	read := func(samples int64, child bool, p99 *float64) {
		r := event.ClientReading{Client: "server", Usage: usage(100, 8, 2), Samples: samples, Published: new(10 * samples), P99Ms: p99}
		if child {
			r.Usage, r.Tree = usage(400, 13, 5), []event.Process{{Usage: r.Usage}, {Usage: usage(300, 5, 3)}}
		}
		s.read(event.PhaseSteady, r)
	}
	// A reading a second. The latency of one between the rows is kept.
	read(1, true, new(1.0))
	read(1, true, nil)
	// At 4 s the server is being replaced.
	read(2, true, new(2.0))
	read(2, false, nil)
	read(2, true, nil)
	// From here the load is silent, which one period does not show and two do.
	for range 3 {
		read(2, true, nil)
	}
	s.read(event.PhaseSteady, event.ClientReading{Client: "server", Gone: true})
	wantEqual(t, written(t, f, s.verdict())[".csv"], csvHeader+
		"2,100,8,2,300,5,3,10,0,1000\n5,100,8,2,300,5,3,10,0,2000\n8,100,8,2,300,5,3,0,0,0\n9,0,0,0,0,0,0,0,0,0\n")
}
