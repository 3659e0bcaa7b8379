package faulter

import (
	"net"
	"testing"

	"pgregory.net/rapid"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

// proxied has client a with one connection, and client b with none.
func proxied(t *testing.T) (*rig, *puppet, connection) {
	t.Helper()
	r := newRig(t, planFor(t, "echo://"+testbed.Echo(t), append(event.NetworkFaults, event.FaultBlackhole)...))
	a := r.launch("a")
	r.launch("b")
	return r, a, a.echoing(r.proxy("a"))
}

func TestResetAndClose(t *testing.T) {
	for kind, seen := range map[event.FaultKind]string{event.FaultReset: "reset", event.FaultClose: "EOF"} {
		r, a, first := proxied(t)
		second, elsewhere := a.echoing(r.proxy("a")), a.echoing(testbed.Echo(t))
		record := r.fault(kind)
		a.sees("read", first, seen)
		a.sees("ping", elsewhere, "ok")
		wantHit(t, record.Hits[0], ids(first, second), nil)
		wantHit(t, record.Hits[1], nil, nil)
		equal(t, "the other client", record.Hits[1].Client, "b")
		equal(t, "dials", record.Hits[0].Dials, 2)
		equal(t, "remaining", counted(record.Remaining), "0")
		equal(t, "has a time", record.Began > 0, true)

		a.echoing(r.proxy("a"))
		census := r.ask(&event.Read{}).(*event.Census)
		equal(t, "connections", counted(census.Connections), "1")
		equal(t, "dials since", census.Dials["a"], 1)
	}
}

func TestOutage(t *testing.T) {
	r, a, old := proxied(t)
	record := r.faultWhile(event.FaultOutage, func() {
		a.sees("read", old, "reset")
		equal(t, "a dial", a.do("dial", r.proxy("a")), "refused")
	})
	wantHit(t, record.Hits[0], ids(old), nil)
	a.echoing(r.proxy("a"))
}

func TestHandshake(t *testing.T) {
	r, a, old := proxied(t)
	record := r.faultWhile(event.FaultHandshake, func() {
		a.sees("read", old, "reset")
		a.sees("ping", a.open("dial", r.proxy("a")), "reset")
	})
	wantHit(t, record.Hits[0], ids(old), nil)
	equal(t, "dials", record.Hits[0].Dials, 2)
	a.echoing(r.proxy("a"))
}

func TestStall(t *testing.T) {
	r, a, old := proxied(t)
	var stalled connection
	record := r.faultWhile(event.FaultStall, func() {
		a.sees("read", old, "reset")
		stalled = a.open("dial", r.proxy("a"))
		a.sees("write", stalled, "ok")
		testbed.Eventually(t, "the proxy to accept", func() bool { return len(r.stage.clients[0].proxy.Silent()) == 1 })
	})
	wantHit(t, record.Hits[0], ids(old), ids(stalled))
	equal(t, "live connections", r.census(), "0")

	fresh := a.echoing(r.proxy("a"))
	wantHit(t, r.fault(event.FaultReset).Hits[0], ids(fresh), ids(stalled))
	a.sees("close", stalled, "ok")
	wantHit(t, r.fault(event.FaultStall).Hits[0], nil, nil)
}

func TestBlackhole(t *testing.T) {
	r, a, old := proxied(t)
	wantHit(t, r.fault(event.FaultBlackhole).Hits[0], ids(old), nil)
	equal(t, "connections that the client believes in", len(a.established()), 1)
	equal(t, "live connections", r.census(), "0")
	fresh := a.echoing(r.proxy("a"))
	wantHit(t, r.fault(event.FaultBlackhole).Hits[0], ids(fresh), ids(old))
}

func TestABrokerThatHasGoneEndsTheRunOnceTheClientsHaveHadTheirTime(t *testing.T) {
	for _, last := range []event.Event{{Elapsed: 70, Data: &event.Close{}}, {Elapsed: 69, Data: &event.Overdue{Cycle: 2}}} {
		server, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		plan := planFor(t, "echo://"+server.Addr().String(), event.FaultReset)
		plan.Limits.StallSeconds = 60
		r := newRig(t, plan)
		r.stage.Observe(event.Event{Elapsed: 1, Data: &event.Overdue{Cycle: 1}})
		must(t, server.Close())
		r.stage.Observe(event.Event{Elapsed: 10, Data: &event.Close{}})
		r.stage.Observe(event.Event{Elapsed: 69, Data: &event.Close{}})
		equal(t, "early problems", len(r.published), 0)
		r.stage.Observe(last)
		equal(t, "problems", len(r.published), 1)
		contains(t, r.published[0].(*event.Problem).Message, "does not answer")
	}
}

func TestARestartedStageReopensItsPorts(t *testing.T) {
	r, a, old := proxied(t)
	r.stop()
	a.sees("read", old, "reset")
	testbed.Eventually(t, "the other proxy to close", func() bool { return !testbed.Listening(r.proxy("b")) })
	addr := r.proxy("a")
	r.boot(r.stage.Plan)
	fresh := a.echoing(addr)
	wantHit(t, r.fault(event.FaultReset).Hits[0], ids(fresh), nil)
}

func TestAnAdoptedClientIsBehindNoProxy(t *testing.T) {
	r, a, _ := proxied(t)
	r.stage.Observe(event.Event{Source: event.Launcher.On("far"), Data: &event.Started{Client: "b", PID: a.id.PID, Start: a.id.Start, Adopted: true}})
	equal(t, "problems with another host's client", len(r.published), 0)
	r.observe(event.Launcher, &event.Started{Client: "b", PID: a.id.PID, Start: a.id.Start, Adopted: true})
	equal(t, "problems", len(r.published), 1)
	contains(t, r.published[0].(*event.Problem).Message, "cannot reach b: it was already running")
}

func TestFaultLengthIsSeededAndNearThePlans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plan := event.Faults{Seconds: 10, Seed: rapid.Int64().Draw(t, "seed")}
		cycle := rapid.IntRange(1, 1e6).Draw(t, "cycle")
		length := faultLength(plan, cycle)
		if length != faultLength(plan, cycle) || length == faultLength(plan, cycle+1) || length.Seconds() < 9 || length.Seconds() > 11 {
			t.Fatalf("lasts %v, and the next %v", length, faultLength(plan, cycle+1))
		}
	})
}
