package faulter

import (
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/borrow"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/sampler/proc"
)

func socketPlan(t *testing.T) *event.Plan {
	t.Helper()
	plan := planFor(t, "", event.FaultSocket)
	if unsupported := borrow.Supported(); unsupported != nil {
		contains(t, Check(t.Context(), plan).Error(), "--faults network")
		t.Skip(unsupported)
	}
	return plan
}

func TestSocketResetsOnlyOutboundConnections(t *testing.T) {
	ends := make(chan string, 1)
	server := testbed.Serve(t, func(conn net.Conn) {
		_, err := conn.Read(make([]byte, 1))
		ends <- outcome(err)
	})
	r := newRig(t, socketPlan(t))
	a, bystander := r.launch("a"), newPuppet(t)
	outbound, inbound := a.open("dial", server), bystander.echoing(a.do("listen", ""))

	record := r.fault(event.FaultSocket)
	wantHit(t, record.Hits[0], ids(outbound), nil)
	wantHit(t, record.Hits[1], nil, nil)
	a.sees("read", outbound, "reset")
	equal(t, "the server saw", <-ends, "reset")
	bystander.sees("ping", inbound, "ok")
	equal(t, "a census with nothing to count", r.ask(&event.Read{}), nil)
	wantHit(t, r.fault(event.FaultSocket).Hits[0], nil, nil)
}

func TestOnlyNarrowsTheSocketFault(t *testing.T) {
	chosen, other, plan := testbed.Echo(t), testbed.Echo(t), socketPlan(t)
	plan.Faults.Only = []string{strings.Replace(chosen, "127.0.0.1", "localhost", 1)}
	r := newRig(t, plan)
	a := r.launch("a")
	hit, spared := a.echoing(chosen), a.echoing(other)
	wantHit(t, r.fault(event.FaultSocket).Hits[0], ids(hit), nil)
	a.sees("ping", spared, "ok")
}

func TestSocketWakesABlockedReaderThroughTheKeeper(t *testing.T) {
	python := testbed.Need(t, "python3", "sudo apt-get install python3")
	r := newRig(t, socketPlan(t))
	_, port, _ := net.SplitHostPort(testbed.Echo(t))
	client := testbed.Start(t, exec.Command(python, "-uc",
		"import socket; s = socket.create_connection(('127.0.0.1', "+port+")); print('up'); s.recv(1)"))
	client.Await(t, func() bool { return strings.HasPrefix(client.Output(), "up") })
	keeper, err := borrow.Serve(t.Context(), func(pid int) bool { return pid == client.PID })
	must(t, err)
	process, err := proc.Find(client.PID)
	must(t, err)
	r.observe(event.Launcher, &event.Started{Client: "a", PID: process.PID, Start: process.Start, Keeper: keeper})

	equal(t, "hits", r.fault(event.FaultSocket).Hits[0].Connections, 1)
	testbed.Eventually(t, "the client to wake", client.Exited)
	// Newer kernels give EPIPE to a call that was already waiting.
	if said := client.Output(); !strings.Contains(said, "ConnectionResetError") && !strings.Contains(said, "BrokenPipeError") {
		t.Fatalf("the client saw no broken connection: %s", said)
	}
}
