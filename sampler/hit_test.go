package sampler

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler/proc"
)

func up(ids ...event.SocketID) []proc.Socket {
	sockets := make([]proc.Socket, len(ids))
	for i, id := range ids {
		sockets[i] = proc.Socket{ID: id, State: proc.Established}
	}
	return sockets
}

// cutAt is a fault that cut one socket and held socket 99.
func cutAt(cycle int, fault event.FaultKind, at float64, cut event.SocketID) *hit {
	struck := event.Hit{Connections: 1, Cut: []event.SocketID{cut}, Held: []event.SocketID{99}}
	return newHit(&event.Close{Cycle: cycle, Fault: fault}, struck, at, at, 60)
}

func TestWhatSocketsProve(t *testing.T) {
	for name, test := range map[string]struct {
		fault        event.FaultKind
		first, later []proc.Socket
		missing      string
	}{
		"a new connection that stays":   {event.FaultReset, up(2), up(2), ""},
		"nothing":                       {event.FaultReset, nil, nil, "it opened no new"},
		"a held socket":                 {event.FaultReset, up(99), up(99), "it opened no new"},
		"a stalled socket":              {event.FaultStall, up(99), up(99), "never answered"},
		"one that went":                 {event.FaultReset, up(2), nil, "no new connection stayed up"},
		"one after another":             {event.FaultReset, up(2), up(3), "no new connection stayed up"},
		"a dial":                        {event.FaultReset, nil, []proc.Socket{{ID: 2, State: proc.Dialling}}, "it dialled"},
		"a socket leaked earlier":       {event.FaultClose, nil, []proc.Socket{{ID: 2, State: "CLOSE_WAIT"}}, "it opened no new"},
		"the old one too":               {event.FaultReset, up(1, 2), up(1, 2), "old connection is still up"},
		"an abandoned blackhole":        {event.FaultBlackhole, up(1, 2), up(1, 2), ""},
		"an unacknowledged close":       {event.FaultManagement, up(1, 2), up(1, 2), ""},
		"a blackhole that goes unnoted": {event.FaultBlackhole, up(1), up(1), "kept its dead connection"},
	} {
		t.Run(name, func(t *testing.T) {
			var p progress
			h := cutAt(1, test.fault, 10, 1)
			h.see(test.first, 10.5)
			h.see(test.later, 11)
			h.aim(&p)
			if got := h.missing(&p, 11); !strings.Contains(got, test.missing) || (got == "") != (test.missing == "") {
				t.Errorf("missing %q, want %q", got, test.missing)
			}
		})
	}
}

// The cut follows a sample closely, as in a fast run. One more sample must
// confirm a client that went on, and no number of them one that stopped at the cut.
func TestOneSampleTellsWorkFromLeftovers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		interval := rapid.SampledFrom([]float64{0.1, 1, 5}).Draw(t, "interval")
		perSample := rapid.Float64Range(10, 1e6).Draw(t, "perSample")
		lag := rapid.Float64Range(0.001, 0.2).Draw(t, "lag")
		stops := rapid.Bool().Draw(t, "stops")
		if stops {
			lag *= 4.9
		}
		var p progress
		sample := func(n, worked float64) {
			p.add(nil, (n-0.01)*interval)
			p.add([]event.Sample{{Published: new(int64(n * perSample)), Consumed: new(int64(worked * perSample))}}, n*interval)
		}
		for n := 1.0; n <= 5; n++ {
			sample(n, n)
		}
		h := cutAt(1, event.FaultReset, (5+lag)*interval, 1)
		h.see(up(2), (5.01+lag)*interval)
		h.aim(&p)
		for n := 6.0; n <= 9; n++ {
			if stops {
				sample(n, 5+lag)
			} else {
				sample(n, n-0.01)
			}
			h.aim(&p)
			if missing := h.missing(&p, n*interval); stops != strings.Contains(missing, "consumed") || !stops && missing != "" {
				t.Fatalf("after sample %v: missing %q", n, missing)
			}
		}
	})
}

func TestSlowResetAndIdleCounters(t *testing.T) {
	for name, test := range map[string]struct{ before, after []int64 }{
		"one a sample":          {[]int64{1, 2, 3}, []int64{4, 5}},
		"reset by reconnecting": {[]int64{100, 200, 300}, []int64{90}},
		"idle since the start":  {[]int64{0, 50, 50, 50, 50}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var p progress
			now := 1.0
			feed := func(value int64) {
				now++
				p.add(nil, now-0.01)
				p.add([]event.Sample{{Consumed: &value}}, now)
			}
			for _, value := range test.before {
				feed(value)
			}
			h := cutAt(1, event.FaultReset, now+0.1, 1)
			h.see(up(2), now+0.2)
			h.aim(&p)
			for _, value := range test.after {
				if h.missing(&p, now+0.9) == "" {
					t.Fatalf("confirmed before %d", value)
				}
				feed(value)
				h.aim(&p)
			}
			if missing := h.missing(&p, now+0.9); missing != "" {
				t.Error(missing)
			}
		})
	}
}

func TestHittingTheSameSocketTwiceIsOneRecovery(t *testing.T) {
	var open hits
	open.add(cutAt(1, event.FaultManagement, 1, 7))
	open.add(cutAt(2, event.FaultManagement, 2, 7))
	open.add(cutAt(3, event.FaultManagement, 3, 8))
	if open[0].reconnected || !open[1].reconnected {
		t.Fatalf("reconnected: %v, %v", open[0].reconnected, open[1].reconnected)
	}
	if open.recovered(2); len(open) != 1 || open.latest().cycle != 3 {
		t.Errorf("%d hits are left open", len(open))
	}
}

func TestAFaulterRestartGivesTheWholeTimeAgain(t *testing.T) {
	h := cutAt(1, event.FaultReset, 10, 1)
	h.startOver(50)
	if h.see(up(2), 52); h.deadline != 110 || h.seconds != 2 {
		t.Errorf("deadline %v, recovered in %v", h.deadline, h.seconds)
	}
}

func TestSettling(t *testing.T) {
	for name, test := range map[string]struct {
		counts []int64
		want   int64
	}{
		"holds still":       {[]int64{5, 9, 7, 7, 7}, 7},
		"never holds still": {[]int64{9, 8, 6, 8, 9, 7, 9}, 6},
	} {
		var s settling
		for i, count := range test.counts {
			got := s.offer(event.ClientReading{Usage: usageOf(proc.Usage{Descriptors: count})}, float64(i)*0.018)
			if last := i == len(test.counts)-1; last != (got != nil) || last && *got.Descriptors != test.want {
				t.Errorf("%s: measurement %d gave %+v", name, i, got)
			}
		}
	}
	var s settling
	if pool := (&hit{struck: 3, fresh: 2}); !s.awaitsPool(pool, 0.1) || s.awaitsPool(pool, 1) {
		t.Error("a pool must get a moment for its last connection, and no more")
	}
}

func TestWorkDoneWhileTheCloseWasOnItsWayProvesNothing(t *testing.T) {
	for _, fault := range []event.FaultKind{event.FaultManagement, event.FaultCommand} {
		var p progress
		sample := func(at float64, consumed int64) {
			p.add(nil, at-0.01)
			p.add([]event.Sample{{Consumed: &consumed}}, at)
		}
		for n := range int64(5) {
			sample(float64(n+1), 100*(n+1))
		}
		// The client works on until the close reaches it, at 5.6, and then never again.
		h := newHit(&event.Close{Cycle: 1, Fault: fault}, event.Hit{Connections: 1, Cut: []event.SocketID{1}}, 5.05, 5.65, 60)
		h.see(up(2), 5.7)
		h.aim(&p)
		sample(6, 560)
		h.aim(&p)
		if missing := h.missing(&p, 6); !strings.Contains(missing, "consumed") {
			t.Errorf("%s: missing %q", fault, missing)
		}
	}
}
