package sampler

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

func impatient(p *event.Plan) { p.Limits.StallSeconds = 0.3 }

func TestEachReconnectionIsARecoveryWithASettledReading(t *testing.T) {
	r := newRig(t, nil)
	before := r.read(event.Read{Phase: event.PhaseBaseline})
	for cycle := 1; cycle <= 3; cycle++ {
		r.fault(event.FaultReset)
		if !r.read(event.Read{Phase: event.PhaseCycling}).Unsettled {
			t.Error("a reading between the cut and the recovery is not marked")
		}
		r.reconnect()
		got := await[*event.Recovery](r, cycle)
		if got.Cycle != cycle || got.Fault != event.FaultReset || got.Seconds <= 0 || got.Dials != 1 {
			t.Errorf("cycle %d: %+v", cycle, got)
		}
		if s := got.Settled; *s.Descriptors != *before.Descriptors || *s.Connections != 1 || s.Unsettled {
			t.Errorf("cycle %d: settled at %d descriptors and %d connections", cycle, *s.Descriptors, *s.Connections)
		}
	}
	if r.read(event.Read{Phase: event.PhaseCycling}).Unsettled {
		t.Error("a reading after the recovery is marked")
	}
}

func TestOverdueKeepsWatching(t *testing.T) {
	r := newRig(t, impatient)
	r.fault(event.FaultReset, "close")
	if got := await[*event.Overdue](r, 1); got.Cycle != 1 || got.Seconds < 0.3 || got.Reason != "it opened no new connection" {
		t.Errorf("%+v", got)
	}
	r.restart()
	r.do("dial " + r.server)
	if got := await[*event.Recovery](r, 1); got.Cycle != 1 {
		t.Errorf("%+v", got)
	}
}

func TestStalledAndUnwatchedSocketsProveNothing(t *testing.T) {
	r := newRig(t, impatient)
	r.emit(event.Faulter, &event.Armed{Proxies: map[string]netip.AddrPort{"worker": netip.MustParseAddrPort(r.server)}})
	r.fault(event.FaultStall, "close", "dial "+r.server)
	r.do("dial " + testbed.Echo(t))
	await[*event.Overdue](r, 1)
	if got := published[*event.Recovery](r); len(got) > 0 {
		t.Fatalf("%+v", got[0])
	}
	r.do("dial " + r.server)
	if got := *await[*event.Recovery](r, 1).Settled.Connections; got != 1 {
		t.Errorf("%d live connections, want 1", got)
	}
}

func TestDiallingIntoALaterStallIsNoRecovery(t *testing.T) {
	r := newRig(t, impatient)
	r.fault(event.FaultReset, "close")
	r.fault(event.FaultStall, "dial "+r.server)
	if got := await[*event.Overdue](r, 1); got.Cycle != 1 || !strings.Contains(got.Reason, "never answered") {
		t.Errorf("%+v", got)
	}
}

func TestAClientThatStopsConsumingIsNamedAcrossARestart(t *testing.T) {
	r := newRig(t, impatient)
	for i := range 3 {
		r.sample(100*i, 100*i)
		r.read(event.Read{Phase: event.PhaseBaseline})
	}
	for i := range 5 {
		r.sample(300+i, 200)
	}
	r.read(event.Read{Phase: event.PhaseCycling})
	r.restart()
	if got := r.read(event.Read{Phase: event.PhaseCycling}).Samples; got != 8 {
		t.Errorf("%d samples after the restart, want 8", got)
	}
	r.kill()
	r.fault(event.FaultReset)
	r.reconnect()
	r.restart()
	n := 1000
	testbed.Eventually(t, "overdue", func() bool {
		n += 1000
		r.sample(n, 200)
		return len(published[*event.Overdue](r)) > 0
	})
	if got := await[*event.Overdue](r, 1).Reason; !strings.Contains(got, "consumed") || len(published[*event.Recovery](r)) > 0 {
		t.Errorf("overdue because %q, with %d recoveries", got, len(published[*event.Recovery](r)))
	}
}

func TestCyclesFasterThanSamplesEachGetARecovery(t *testing.T) {
	r := newRig(t, nil)
	r.sample(0, 0)
	r.sample(10, 10)
	for range 4 {
		r.fault(event.FaultReset)
		r.reconnect()
	}
	n := 10
	testbed.Eventually(t, "four recoveries", func() bool {
		n += 10
		r.sample(n, n)
		return len(published[*event.Recovery](r)) == 4
	})
	for _, got := range published[*event.Recovery](r) {
		if (got.Settled != nil) != (got.Cycle == 4) {
			t.Errorf("cycle %d has the settled reading %v", got.Cycle, got.Settled)
		}
	}
}

func TestTheSamplersDowntimeIsNotTheClients(t *testing.T) {
	r := newRig(t, func(p *event.Plan) { p.Limits.StallSeconds = 60 })
	r.fault(event.FaultReset)
	r.kill()
	r.reconnect()
	r.skipped.Add(int64(time.Hour))
	r.restart()
	if got := await[*event.Recovery](r, 1); got.Seconds > 60 || len(published[*event.Overdue](r)) > 0 {
		t.Errorf("%+v, with %d overdue", got, len(published[*event.Overdue](r)))
	}
	r.restart()
	r.fault(event.FaultReset)
	r.reconnect()
	if got := await[*event.Recovery](r, 2); got.Cycle != 2 {
		t.Errorf("%+v", got)
	}
}
