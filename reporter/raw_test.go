package reporter

import (
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/eventlog"
)

// tsvRows shortens a .tsv to its rows, with spaces for tabs and the epoch's last two digits.
func tsvRows(tsv string) string {
	return strings.NewReplacer(tsvHeader, "", "\t", " ", "17910288", "").Replace(tsv)
}

func wantEqual(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTSVJoinsReadingsWithTheirConnections(t *testing.T) {
	s, f := begin(t, testPlan("a", "b"))
	s.read(event.PhaseWarmup, reading("a", 1))
	s.census(s.read(event.PhaseBaseline, reading("a", 2)), 6)

	s.now++
	to := s.send(&event.Read{})
	s.census(to, 7)
	s.send(&event.Reading{Answer: event.Answer{To: to}, Phase: event.PhaseCycling, Clients: []event.ClientReading{reading("a", 3)}})
	s.sendFrom("sampler@far", 9000, &event.Reading{Answer: event.Answer{To: to}, Phase: event.PhaseCycling, Clients: []event.ClientReading{reading("b", 3)}})

	a, b := reading("a", 4), reading("b", 4)
	a.Connections, b.Connections = new(int64(1)), new(int64(2))
	s.read(event.PhaseCycling, a, b)
	s.read(event.PhaseCooldown, a, b)
	s.read(event.PhaseFinal, event.ClientReading{Client: "a", Gone: true}, event.ClientReading{Client: "b", Usage: event.Usage{Threads: new(int64(3))}})

	wantEqual(t, tsvRows(written(t, f, s.verdict())[".tsv"]), `02 baseline a 44000 2 10 7 6 6
03 cycling a 44000 3 10 7 6 7
03 cycling b 44000 3 10 7 6 7
04 cycling a 44000 4 10 7 6 3
04 cycling b 44000 4 10 7 6 3
06 final a 0 0 0 -1 -1 -1
06 final b -1 -1 3 -1 -1 -1
`)
}

func TestTSVKeepsOnlyTheLastFinalReadings(t *testing.T) {
	s, f := begin(t, testPlan("a"))
	for i, phase := range []event.PhaseName{event.PhaseBaseline, event.PhaseFinal, event.PhaseFinal, event.PhaseFinal, event.PhaseCycling, event.PhaseFinal} {
		s.read(phase, reading("a", int64(i)))
	}
	wantEqual(t, tsvRows(written(t, f, s.verdict())[".tsv"]), "01 baseline a 44000 0 10 7 6 -1\n05 cycling a 44000 4 10 7 6 -1\n06 final a 44000 5 10 7 6 -1\n")
}

func TestAFastRunsTSVImportsWithItsSettledReadings(t *testing.T) {
	plan := testPlan("a", "b")
	plan.Schedule.Fast, plan.Schedule.CycleSeconds = true, 0.1
	s, f := begin(t, plan)
	s.soak()
	first := written(t, f, s.verdict())
	wantAll(t, tsvRows(first[".tsv"]), "cycling a 44000 21 ", "cycling a 44000 24 ", "final a 44000 24 ")

	again := New(filesIn(t.TempDir()))
	defer again.Close()
	if err := eventlog.Import(f.files.TSV, testPlan(), func(e event.Event) error { again.Add(e); return nil }); err != nil {
		t.Fatal(err)
	}
	second := written(t, again, s.verdict())
	wantEqual(t, second[".tsv"], first[".tsv"])
	wantEqual(t, second[".closes"], "1\n2\n0\n1\n")
}

func TestClosesHaveOneCountACycle(t *testing.T) {
	s, f := begin(t, testPlan("a"))
	s.send(&event.Close{Cycle: 1, Remaining: new(2), Spared: 3})
	s.sendFrom("faulter@far", 0, &event.Close{Cycle: 1, Remaining: new(1)})
	s.send(&event.Close{Cycle: 2, Errors: []string{"401 Unauthorized"}})
	s.send(&event.Close{Cycle: 3, Remaining: new(5), Unmatched: true})
	s.sendFrom("faulter@far", 0, &event.Close{Cycle: 2, Remaining: new(1)})
	files := written(t, f, s.verdict())
	wantEqual(t, files[".closes"], "3\n-1\n5\n")
	wantAll(t, files[".md"], "low 3, high 5, over 2 cycles", "failed in 1 of 3 cycles: 401 Unauthorized", "could not be matched", "spared up to 3 connections")
	wantAll(t, strings.Join(strings.Fields(files[".json"]), ""), `"afterCloseCounts":[3,null,5]`)
}

func TestCSVSplitsParentFromChildren(t *testing.T) {
	s, f := begin(t, testPlan("server"))
	s.now = 10
	s.send(&event.Started{Client: "server"})
	alone := event.ClientReading{Client: "server", Usage: usage(100, 8, 2), Published: new(int64(50))}
	s.read(event.PhaseWarmup, alone)
	s.read(event.PhaseSteady, event.ClientReading{Client: "server", Unread: "permission denied"})
	s.read(event.PhaseSteady, event.ClientReading{
		Client: "server", Usage: usage(400, 18, 8), Published: new(int64(80)), P50Ms: new(0.029), P99Ms: new(3.0034),
		Tree: []event.Process{{Usage: usage(100, 8, 2)}, {Usage: usage(100, 5, 3)}, {Usage: usage(200, 5, 3)}},
	})
	wantEqual(t, written(t, f, s.verdict())[".csv"], csvHeader+"1,100,8,2,0,0,0,50,0,0\n3,100,8,2,300,10,6,30,29,3003\n")
}
