package faulter

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/sampler/proc"
)

const puppetVariable = "FAULTER_TEST_PUPPET"

func TestMain(m *testing.M) {
	if os.Getenv(puppetVariable) == "" {
		os.Exit(m.Run())
	}
	conns := map[string]net.Conn{}
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		verb, object, _ := strings.Cut(orders.Text(), " ")
		fmt.Println(obey(conns, verb, object))
	}
}

// obey is the client's side of a puppet. It names a connection by its local address.
func obey(conns map[string]net.Conn, verb, object string) string {
	keep := func(conn net.Conn, err error) string {
		if err != nil {
			return outcome(err)
		}
		conns[conn.LocalAddr().String()] = conn
		return conn.LocalAddr().String()
	}
	switch verb {
	case "dial":
		return keep(net.Dial("tcp", object))
	case "amqp", "deaf-amqp":
		var name string
		var deaf deafConn
		_, err := amqp.DialConfig(object, amqp.Config{Dial: func(network, addr string) (net.Conn, error) {
			conn, err := net.Dial(network, addr)
			name, deaf.Conn = keep(conn, err), conn
			return &deaf, err
		}})
		if err != nil {
			return outcome(err)
		}
		deaf.mute.Store(verb == "deaf-amqp")
		return name
	case "listen":
		listener, _ := net.Listen("tcp", "127.0.0.1:0")
		go func() {
			conn, _ := listener.Accept()
			_, _ = io.Copy(conn, conn)
		}()
		return listener.Addr().String()
	case "write":
		_, err := conns[object].Write([]byte{1})
		return outcome(err)
	case "ping":
		if _, err := conns[object].Write([]byte{1}); err != nil {
			return outcome(err)
		}
		fallthrough
	case "read":
		_ = conns[object].SetReadDeadline(time.Now().Add(time.Minute))
		_, err := conns[object].Read(make([]byte, 1))
		return outcome(err)
	default:
		return outcome(conns[object].Close())
	}
}

// deafConn can drop what is written, as if the client never answered the broker.
type deafConn struct {
	net.Conn
	mute atomic.Bool
}

func (c *deafConn) Write(p []byte) (int, error) {
	if c.mute.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c *deafConn) Close() error {
	if c.mute.Load() {
		return nil
	}
	return c.Conn.Close()
}

func outcome(err error) string {
	switch {
	case err == nil:
		return "ok"
	case errors.Is(err, syscall.ECONNRESET):
		return "reset"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "refused"
	default:
		return err.Error()
	}
}

// puppet is a real client process, under a shell, that does as it is told.
type puppet struct {
	t       *testing.T
	id      proc.ID
	orders  io.Writer
	answers *bufio.Scanner
}

func newPuppet(t *testing.T) *puppet {
	t.Helper()
	cmd := exec.Command("/bin/sh", "-c", `"$0"; exit`, os.Args[0])
	cmd.Env = append(os.Environ(), puppetVariable+"=1")
	orders, _ := cmd.StdinPipe()
	answers, _ := cmd.StdoutPipe()
	process, err := proc.Find(testbed.Start(t, cmd).PID)
	must(t, err)
	return &puppet{t: t, id: process.ID, orders: orders, answers: bufio.NewScanner(answers)}
}

func (p *puppet) do(verb, object string) string {
	p.t.Helper()
	fmt.Fprintln(p.orders, verb, object)
	if !p.answers.Scan() {
		p.t.Fatalf("the client died on %s", verb)
	}
	return p.answers.Text()
}

func (p *puppet) sees(verb string, c connection, want string) {
	p.t.Helper()
	equal(p.t, "the client's "+verb, p.do(verb, c.name), want)
}

type connection struct {
	name string
	id   event.SocketID
}

func (p *puppet) established() []proc.Socket {
	family, _ := proc.Family(p.id)
	sockets, _ := new(proc.Network).Sockets(family)
	return slices.DeleteFunc(sockets, func(s proc.Socket) bool { return s.State != proc.Established })
}

func (p *puppet) open(verb, target string) connection {
	p.t.Helper()
	name := p.do(verb, target)
	for _, socket := range p.established() {
		if socket.Local.String() == name {
			return connection{name: name, id: socket.ID}
		}
	}
	p.t.Fatalf("the client could not connect: %s", name)
	return connection{}
}

// echoing is a connection that is known to be served.
func (p *puppet) echoing(addr string) connection {
	p.t.Helper()
	c := p.open("dial", addr)
	p.sees("ping", c, "ok")
	return c
}

// rig plays the bus to a stage.
type rig struct {
	t         *testing.T
	stage     *stage
	stop      context.CancelFunc
	armed     *event.Armed
	history   []event.Event
	published []event.Payload
	cycle     int
}

func planFor(t *testing.T, broker string, kinds ...event.FaultKind) *event.Plan {
	return &event.Plan{
		Workspace: t.TempDir(), Broker: broker, Clients: []event.Client{{Name: "a"}, {Name: "b"}},
		Faults: event.Faults{Kinds: kinds, Seconds: 0.01, CommandSeconds: 60},
	}
}

func newRig(t *testing.T, plan *event.Plan) *rig {
	t.Helper()
	r := &rig{t: t}
	r.boot(plan)
	r.armed = r.ask(&event.Arm{}).(*event.Armed)
	return r
}

func (r *rig) boot(plan *event.Plan) {
	r.t.Helper()
	start := time.Now()
	r.stage = New(bus.Env{
		Plan:    plan,
		Elapsed: func() float64 { return time.Since(start).Seconds() },
		Publish: func(_ string, fact event.Payload) { r.published = append(r.published, fact) },
	}).(*stage)
	for _, e := range r.history {
		r.stage.Observe(e)
	}
	var ctx context.Context
	ctx, r.stop = context.WithCancel(r.t.Context())
	must(r.t, r.stage.Resume(ctx))
}

func (r *rig) observe(source event.Stage, data event.Payload) {
	e := event.Event{Source: source.On(""), Data: data}
	r.history = append(r.history, e)
	r.stage.Observe(e)
}

func (r *rig) ask(command event.Command) event.Reply {
	r.t.Helper()
	reply, err := r.stage.Answer(r.t.Context(), command)
	must(r.t, err)
	if reply != nil {
		r.observe(event.Faulter, reply)
	}
	return reply
}

func (r *rig) launch(name string) *puppet {
	r.t.Helper()
	p := newPuppet(r.t)
	r.observe(event.Launcher, &event.Started{Client: name, PID: p.id.PID, Start: p.id.Start})
	return p
}

func (r *rig) proxy(name string) string { return r.armed.Proxies[name].String() }

func (r *rig) fault(kind event.FaultKind) *event.Close {
	r.t.Helper()
	r.cycle++
	return r.ask(&event.Fault{Cycle: r.cycle, Kind: kind}).(*event.Close)
}

// faultWhile holds a lasting fault open until during has returned.
func (r *rig) faultWhile(kind event.FaultKind, during func()) *event.Close {
	r.t.Helper()
	faults := &r.stage.Plan.Faults
	defer func(seconds float64) { faults.Seconds = seconds }(faults.Seconds)
	faults.Seconds = 600
	ctx, lift := context.WithCancel(r.t.Context())
	defer lift()
	replies := make(chan event.Reply, 1)
	go func() {
		reply, _ := r.stage.Answer(ctx, &event.Fault{Cycle: 1, Kind: kind})
		replies <- reply
	}()
	during()
	lift()
	return (<-replies).(*event.Close)
}

func (r *rig) census() string {
	r.t.Helper()
	census := r.ask(&event.Read{}).(*event.Census)
	return counted(census.Connections) + census.Unread
}

func (r *rig) notices(holding string) int {
	n := 0
	for _, fact := range r.published {
		if notice, ok := fact.(*event.Notice); ok && strings.Contains(notice.Message, holding) {
			n++
		}
	}
	return n
}

func counted(n *int) string {
	if n == nil {
		return "unread "
	}
	return strconv.Itoa(*n)
}

func ids(conns ...connection) []event.SocketID {
	var list []event.SocketID
	for _, c := range conns {
		list = append(list, c.id)
	}
	slices.Sort(list)
	return list
}

func wantHit(t *testing.T, got event.Hit, cut, held []event.SocketID) {
	t.Helper()
	if got.Connections != len(cut) || !slices.Equal(got.Cut, cut) || !slices.Equal(got.Held, held) {
		t.Fatalf("got %+v, want cut %v and held %v", got, cut, held)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Fatalf("%q does not say %q", text, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
