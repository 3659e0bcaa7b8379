package faulter

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/faulter/rabbit"
)

func TestManagement(t *testing.T) {
	node := testbed.RabbitMQ(t)
	api := rabbit.New(node.Management, node.User, node.Password)
	defer api.Hangup()
	lists := func(t *testing.T, want int) {
		t.Helper()
		testbed.Eventually(t, fmt.Sprint("the broker to list ", want), func() bool {
			listed, err := api.Connections(t.Context())
			return err == nil && len(listed) == want
		})
	}
	plan := func(t *testing.T, more ...event.FaultKind) *event.Plan {
		lists(t, 0)
		plan := planFor(t, node.URL, append(more, event.FaultManagement)...)
		plan.Management, plan.ManagementUser, plan.ManagementPassword = node.Management+"/", node.User, node.Password
		return plan
	}

	t.Run("spares a bystander while a client is between connections", func(t *testing.T) {
		r := newRig(t, plan(t))
		a, b, bystander := r.launch("a"), r.launch("b"), newPuppet(t)
		bystander.open("amqp", node.URL)
		first, second, database := a.open("amqp", node.URL), b.open("amqp", node.URL), b.echoing(testbed.Echo(t))
		lists(t, 3)
		equal(t, "census", r.census(), "2")

		record := r.fault(event.FaultManagement)
		wantHit(t, record.Hits[0], ids(first), nil)
		wantHit(t, record.Hits[1], ids(second), ids(database))
		equal(t, "remaining", counted(record.Remaining), "0")

		for range 5 {
			testbed.Eventually(t, "the old sockets to close", func() bool { return len(a.established())+len(b.established()) == 1 })
			lists(t, 1)
			again := a.open("amqp", node.URL)
			lists(t, 2)
			record = r.fault(event.FaultManagement)
			wantHit(t, record.Hits[0], ids(again), nil)
			wantHit(t, record.Hits[1], nil, ids(database))
			equal(t, "spared, unmatched, errors", fmt.Sprint(record.Spared, record.Unmatched, record.Errors), "1 false []")
		}
		equal(t, "the bystander's connections", len(bystander.established()), 1)
		equal(t, "notices", r.notices("left alone"), 1)
	})

	t.Run("closes everything with scope all", func(t *testing.T) {
		all := plan(t)
		all.Faults.All = true
		r := newRig(t, all)
		own := r.launch("a").open("amqp", node.URL)
		newPuppet(t).open("amqp", node.URL)
		lists(t, 2)
		equal(t, "census", r.census(), "2")
		record := r.fault(event.FaultManagement)
		wantHit(t, record.Hits[0], ids(own), nil)
		equal(t, "spared and notices", record.Spared+len(r.published), 0)
		lists(t, 0)
	})

	t.Run("closes everything behind a port mapping", func(t *testing.T) {
		r := newRig(t, plan(t))
		a, mapped := r.launch("a"), node.URLVia(testbed.Forward(t, node.Addr))
		newPuppet(t).open("amqp", node.URL)
		for _, listed := range []int{2, 1} {
			own := a.open("amqp", mapped)
			lists(t, listed)
			record := r.fault(event.FaultManagement)
			wantHit(t, record.Hits[0], ids(own), nil)
			equal(t, "unmatched", record.Unmatched, true)
			lists(t, 0)
		}
		equal(t, "notices", r.notices("cannot be matched"), 1)
	})

	t.Run("matches through the proxy", func(t *testing.T) {
		r := newRig(t, plan(t, event.FaultReset))
		a := r.launch("a")
		newPuppet(t).open("amqp", node.URL)
		for _, kind := range []event.FaultKind{event.FaultReset, event.FaultManagement} {
			lists(t, 1)
			own := a.open("amqp", node.URLVia(r.proxy("a")))
			lists(t, 2)
			equal(t, "census", r.census(), "1")
			record := r.fault(kind)
			wantHit(t, record.Hits[0], ids(own), nil)
			equal(t, "remaining and unmatched", fmt.Sprint(counted(record.Remaining), record.Unmatched), "0false")
		}
		lists(t, 1)
	})

	t.Run("hits a connection once, however long it stays listed", func(t *testing.T) {
		r := newRig(t, plan(t))
		deaf := r.launch("a").open("deaf-amqp", node.URL)
		lists(t, 1)
		wantHit(t, r.fault(event.FaultManagement).Hits[0], ids(deaf), nil)
		wantHit(t, r.fault(event.FaultManagement).Hits[0], nil, ids(deaf))
		equal(t, "census", r.census(), "0")
	})

	t.Run("refuses a wrong password", func(t *testing.T) {
		wrong := plan(t)
		wrong.ManagementPassword = "mistyped"
		contains(t, fmt.Sprint(Check(t.Context(), wrong)), "401")
	})
}

func TestAFailedCloseIsNoHit(t *testing.T) {
	var name atomic.Value
	var status atomic.Int64
	name.Store("")
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodDelete {
			w.Header().Set("Location", "/api/connections")
			w.WriteHeader(int(status.Load()))
			return
		}
		fmt.Fprintf(w, `[{"name":%q}]`, name.Load())
	}))
	defer api.Close()
	plan := planFor(t, "", event.FaultManagement)
	plan.Management = api.URL
	r, server := newRig(t, plan), testbed.Echo(t)
	own := r.launch("a").echoing(server)
	name.Store(own.name + " -> " + server)

	for code, recorded := range map[int64]bool{404: false, 302: true, 401: true, 500: true} {
		status.Store(code)
		record := r.fault(event.FaultManagement)
		wantHit(t, record.Hits[0], nil, ids(own))
		equal(t, "remaining", counted(record.Remaining), "1")
		equal(t, fmt.Sprint(code, " is recorded"), strings.Contains(strings.Join(record.Errors, ""), fmt.Sprint("with ", code)), recorded)
	}

	api.Close()
	record := r.fault(event.FaultManagement)
	wantHit(t, record.Hits[0], nil, ids(own))
	equal(t, "remaining", record.Remaining, nil)
	contains(t, strings.Join(record.Errors, ""), "does not answer")
	contains(t, r.census(), "unread the management API")
}
