package faulter

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

func TestEveryKindIsInTheTable(t *testing.T) {
	equal(t, "faults", len(faults), len(event.FaultKinds))
	for _, kind := range event.FaultKinds {
		_, err := find(kind)
		must(t, err)
	}
}

func answering(t *testing.T, status int, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestCheckNamesTheCause(t *testing.T) {
	closed := fmt.Sprintf("127.0.0.1:%d", testbed.FreePort(t))
	for _, c := range []struct {
		want   string
		kind   event.FaultKind
		change func(*event.Plan)
	}{
		{`no fault called "flood"`, "flood", func(*event.Plan) {}},
		{"give --broker", event.FaultReset, func(p *event.Plan) { p.Broker = "" }},
		{"drop --keep", event.FaultStall, func(p *event.Plan) { p.Keep = true }},
		{"b already runs", event.FaultClose, func(p *event.Plan) { p.Clients[1].PID = 1 }},
		{"the broker at " + closed + " does not answer", event.FaultOutage, func(p *event.Plan) { p.Broker = "amqp://me:hunter2@" + closed }},
		{"percent-encoded", event.FaultReset, func(p *event.Plan) { p.Broker = "amqp://me:hunter2%@" + closed }},
		{"is not HOST:PORT", event.FaultReset, func(p *event.Plan) { p.Faults.Only = []string{"6379"} }},
		{"set faultCommand", event.FaultCommand, func(*event.Plan) {}},
		{"correct faultCommand", event.FaultCommand, func(p *event.Plan) { p.Faults.Command = []string{"./absent"} }},
		{"give --management", event.FaultManagement, func(*event.Plan) {}},
		{"API at http://" + closed + " does not answer", event.FaultManagement, func(p *event.Plan) { p.Management = "http://" + closed }},
		{"set managementUser", event.FaultManagement, func(p *event.Plan) { p.Management = answering(t, 401, "") }},
		{"404 Not Found", event.FaultManagement, func(p *event.Plan) { p.Management = answering(t, 404, "") }},
		{"does not answer as RabbitMQ's", event.FaultManagement, func(p *event.Plan) { p.Management = answering(t, 200, "<html>") }},
		{"correct --broker", event.FaultManagement, func(p *event.Plan) {
			p.Management, p.Broker = answering(t, 200, "[]"), "amqp://"+closed
			p.Clients[0].Env = map[string]string{"URL": "${broker}/"}
		}},
	} {
		plan := planFor(t, "echo://"+testbed.Echo(t), c.kind)
		c.change(plan)
		message := fmt.Sprint(Check(t.Context(), plan))
		contains(t, message, c.want)
		equal(t, "shows the password", strings.Contains(message, "hunter2"), false)
	}
}

func TestUpstreamOf(t *testing.T) {
	for broker, want := range map[string]string{
		"amqp://guest:guest@localhost/%2f": "localhost:5672",
		"REDISS://cache":                   "cache:6379",
		"mqtt://[::1]":                     "[::1]:1883",
		"anything://host:7":                "host:7",
		"anything://host":                  "",
		"localhost:6379":                   "",
	} {
		got, err := upstreamOf(broker)
		equal(t, broker, got, want)
		equal(t, broker+" is refused", err != nil, want == "")
	}
}

func TestARunWithoutFaultsArmsNothing(t *testing.T) {
	r := newRig(t, planFor(t, ""))
	equal(t, "proxies", len(r.armed.Proxies), 0)
	equal(t, "census", r.ask(&event.Read{}), nil)
	_, err := r.stage.Answer(t.Context(), &event.Fault{Cycle: 1, Kind: event.FaultCommand})
	contains(t, fmt.Sprint(err), "not among this host's faults")
}
