package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/eventlog"
)

const (
	longCycles, longClients = 1440, 50
	// spike is the descriptors that client-07 holds in one reading.
	spike = 9876
)

// writeSixHours logs a cycle every 15 seconds and a reading every 30. client-31 leaks a thread in every tenth cycle.
func (w *workspace) writeSixHours(stamp string) string {
	path := w.path(".chaos/soak-" + stamp + ".events.jsonl")
	w.must(os.MkdirAll(w.path(".chaos"), 0o755))
	log, err := eventlog.Create(path)
	w.must(err)
	var now float64
	var seq uint64
	send := func(data event.Payload) {
		seq++
		w.must(log.Append(event.Event{V: event.Version, Seq: seq, Run: stamp, At: time.Unix(1.79e9+int64(now), 0), Elapsed: now, Type: data.Type(), Source: "conductor", Data: data}))
	}
	plan := &event.Plan{
		Stamp: stamp, Gate: event.Endurance, Faults: event.Faults{Kinds: []event.FaultKind{event.FaultReset}},
		Schedule: event.Schedule{Cycles: longCycles, CycleSeconds: 15, SampleSeconds: 30, Readings: 1},
		Limits:   event.Limits{Descriptors: 16, Threads: 16, Processes: 16, MemoryFactor: 2, ErrorRate: 1, StallSeconds: 60, BlackholeSeconds: 300},
	}
	var hits []event.Hit
	for i := range longClients {
		plan.Clients = append(plan.Clients, event.Client{Name: fmt.Sprintf("client-%02d", i), Samples: true})
		hits = append(hits, event.Hit{Client: plan.Clients[i].Name, Connections: 1})
	}
	noise := rand.New(rand.NewPCG(1, 2))
	held := func(i, cycle int) event.ClientReading {
		threads, count := int64(8), int64(100*now)
		if i == 31 {
			threads += int64(cycle / 10)
		}
		return event.ClientReading{
			Client: plan.Clients[i].Name, Usage: event.Usage{RSSKB: new(40_000 + noise.Int64N(2000)), Descriptors: new(int64(20)), Threads: &threads},
			Published: &count, Consumed: &count, Samples: count, P99Ms: new(float64(20+noise.IntN(20)) / 10),
		}
	}
	read := func(phase event.PhaseName, cycle int) {
		now++
		reading := &event.Reading{Phase: phase, Cycle: cycle}
		for i := range plan.Clients {
			reading.Clients = append(reading.Clients, held(i, cycle))
		}
		if cycle == 778 {
			*reading.Clients[7].Descriptors = spike
		}
		send(reading)
	}
	send(plan)
	send(&event.Phase{Name: event.PhaseBaseline})
	read(event.PhaseBaseline, 0)
	send(&event.Phase{Name: event.PhaseCycling})
	for cycle := 1; cycle <= longCycles; cycle++ {
		now = float64(15 * cycle)
		send(&event.Fault{Cycle: cycle, Kind: event.FaultReset})
		send(&event.Close{Cycle: cycle, Fault: event.FaultReset, Hits: hits})
		now++
		for i, c := range plan.Clients {
			send(&event.Recovery{Client: c.Name, Cycle: cycle, Fault: event.FaultReset, Seconds: 0.2, Settled: new(held(i, cycle))})
		}
		if cycle%2 == 0 {
			read(event.PhaseCycling, cycle)
		}
	}
	send(&event.Phase{Name: event.PhaseFinal})
	read(event.PhaseFinal, longCycles)
	send(&event.Decide{})
	w.must(log.Close())
	return path
}

func TestSixHoursOfFiftyClientsDrawLittleAndKeepTheirPeaks(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run(1, "replay", w.writeSixHours("20260101-000000"), "--report-dir", "reports")
	page := w.browse("file://"+w.only("reports/*.html")).shows("1 of 50 clients failed (client-31)", "thread growth", "+0.1 per recovery")
	const view = "JSON.parse(document.getElementById('view').textContent).clients.find((c) => c.name === 'client-07')"
	if rows, peak := evaluate[int](page, view+".times.length"), evaluate[int](page, "Math.max(..."+view+".charts[0].values)"); rows > 1000 || peak != spike {
		t.Errorf("%d readings are drawn, with a peak of %d", rows, peak)
	}
	page.until("document.querySelector('canvas')")
	if charts, drawn := evaluate[int](page, "document.querySelectorAll('.chart').length"), evaluate[int](page, "document.querySelectorAll('canvas').length"); charts != 201 || drawn > 40 {
		t.Errorf("%d of %d charts have a canvas", drawn, charts)
	}
	page.fitsAPhone().do(chromedp.SendKeys(chromedp.CSS("[type=search]"), "client-07"))
	page.until("document.querySelectorAll('.client').length === 1")
}
