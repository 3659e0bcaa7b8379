package sampler

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

func TestAWrapperHidesNothing(t *testing.T) {
	r := newRig(t, nil, "sh", "-c", `"$0"; true`)
	before := r.read(event.Read{Phase: event.PhaseBaseline})
	r.do("dial "+r.server, "dial "+r.server)
	after := r.read(event.Read{Phase: event.PhaseFinal})
	if after.Processes != 2 || len(after.Tree) != 2 || after.Tree[0].PID != r.client.PID {
		t.Fatalf("%+v", after)
	}
	if *after.Descriptors != *before.Descriptors+2 || *after.Connections != 3 || *after.RSSKB != *after.Tree[0].RSSKB+*after.Tree[1].RSSKB {
		t.Errorf("descriptors %d to %d, %d connections", *before.Descriptors, *after.Descriptors, *after.Connections)
	}
}

func TestADeadClientHasNoFigures(t *testing.T) {
	r := newRig(t, nil)
	r.sample(7, 6)
	r.read(event.Read{})
	if err := syscall.Kill(r.client.PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, "its death", func() bool { return !r.client.Alive() })
	if got := r.read(event.Read{Phase: event.PhaseFinal}); !got.Gone || got.Usage != (event.Usage{}) || got.Unread == "" || *got.Consumed != 6 {
		t.Errorf("%+v", got)
	}
}

func TestOtherHostsAreIgnored(t *testing.T) {
	r := newRig(t, nil)
	r.stage.Observe(event.Event{Source: event.Launcher.On("far"), Data: &event.Started{Client: "worker", PID: r.client.PID}})
	if got := r.read(event.Read{}); got.Gone {
		t.Errorf("%+v", got)
	}
}

func TestLatenciesAreMediansSinceTheLastReading(t *testing.T) {
	r := newRig(t, nil)
	for _, p99 := range []int{3, 900, 5} {
		must(fmt.Fprintf(r.output, `{"published":1,"p99Ms":%d,"gauges":{"tasks":%d}}`+"\n", p99, p99))
	}
	if got := r.read(event.Read{}); *got.P99Ms != 5 || got.P50Ms != nil || got.Gauges["tasks"] != 5 || got.Samples != 3 {
		t.Errorf("%+v", got)
	}
	if got := r.read(event.Read{}); got.P99Ms != nil || got.Samples != 3 {
		t.Errorf("%+v", got)
	}
}

func TestInventoryNamesWhatIsHeld(t *testing.T) {
	needLinux(t)
	r := newRig(t, nil)
	reset := make(chan struct{})
	proxy := testbed.Serve(t, func(conn net.Conn) {
		select {
		case <-reset:
		case <-t.Context().Done():
		}
		_ = conn.(*net.TCPConn).SetLinger(0)
	})
	closer := testbed.Serve(t, func(net.Conn) {})
	r.emit(event.Faulter, &event.Armed{Proxies: map[string]netip.AddrPort{"worker": netip.MustParseAddrPort(proxy)}, Upstream: "broker:6379"})
	r.do("dial "+proxy, "dial "+proxy, "dial "+closer)
	r.read(event.Read{Phase: event.PhaseBaseline})
	close(reset)
	testbed.Eventually(t, "the resets", func() bool { return len(r.established()) == 1 })

	dir := t.TempDir()
	for i := range 12 {
		r.do("create " + filepath.Join(dir, fmt.Sprintf("part-%d.log", i)))
	}
	r.read(event.Read{Phase: event.PhaseCycling})
	r.read(event.Read{Phase: event.PhaseCycling})
	unasked := published[*event.Inventory](r)
	if len(unasked) != 1 {
		t.Fatalf("%d inventories for one new high", len(unasked))
	}
	r.read(event.Read{Phase: event.PhaseFinal, Inventory: true})
	for _, inventory := range []*event.Inventory{unasked[0], await[*event.Inventory](r, 2)} {
		var phrases []string
		for _, h := range inventory.Holdings {
			phrases = append(phrases, fmt.Sprint(h.Count, " ", h.Label))
		}
		for _, want := range []string{
			"2 sockets in CLOSE to broker:6379", "1 sockets in CLOSE_WAIT to " + closer,
			"12 " + fileLabel(filepath.Join(dir, "part-0.log")), "threads named sampler.test", "kB of anonymous memory",
		} {
			if !slices.ContainsFunc(phrases, func(p string) bool { return strings.HasSuffix(p, want) }) {
				t.Errorf("no %q in %q", want, phrases)
			}
		}
	}
}

func TestLabelsFoldLikeThings(t *testing.T) {
	for _, test := range [][2]string{
		{threadLabel("worker-12"), "threads named worker-*"},
		{threadLabel("pool-3-thread-1"), "threads named pool-*-thread-*"},
		{threadLabel("AMQP Connection"), "threads named AMQP Connection*"},
		{fileLabel("/var/job-41/0a1b2c3d4e.part (deleted)"), "descriptors of /var/job-*/*.part (deleted)"},
		{fileLabel("/tmp/tmpx_k3qz9a"), "descriptors of /tmp/tmp*"},
		{fileLabel("/d/123e4567-e89b-12d3-a456-426614174000"), "descriptors of /d/*"},
		{fileLabel("pipe:[77]"), "pipe ends"},
		{fileLabel("anon_inode:[eventfd]"), "eventfd descriptors"},
		{protocolLabel("UDPv6"), "UDP sockets"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

const page = `# TYPE tasks gauge
tasks{pool="a b"} 2
tasks{pool="c"} 3e1 1700000000
tasks_total 1000
# TYPE wait histogram
wait_count 4
odd NaN
`

func TestReadGauges(t *testing.T) {
	for name, want := range map[string]float64{"tasks": 32, `tasks{pool="a b"}`: 2, "wait_count": 4} {
		if got, err := readGauges(strings.NewReader(page), []string{name}); err != nil || got[name] != want {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
	for _, name := range []string{"task", "odd", "not a name"} {
		if got, err := readGauges(strings.NewReader(page), []string{name}); len(got) > 0 || !strings.Contains(fmt.Sprint(err), name) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestAnEndpointGivesGaugesAndHoldsUpNoReading(t *testing.T) {
	release := make(chan struct{})
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		<-release
		_, _ = fmt.Fprint(w, page)
	}))
	t.Cleanup(endpoint.Close)
	r := newRig(t, func(p *event.Plan) {
		p.Clients[0].Metrics = &event.Metrics{URL: endpoint.URL, Watch: []string{"tasks", "absent"}}
	})
	r.read(event.Read{})
	if got := r.read(event.Read{}).Gauges; got != nil {
		t.Errorf("gauges before the endpoint answered: %v", got)
	}
	close(release)
	testbed.Eventually(t, "the gauge, and a notice of the absent one", func() bool {
		return r.read(event.Read{}).Gauges["tasks"] == 32 && len(published[*event.Notice](r)) == 1
	})
}
