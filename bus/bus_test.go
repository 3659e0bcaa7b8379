package bus_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/server"
	"github.com/soakctl/soakctl/deploy/testbed"
)

const run = "test-run"

// rig is a real bus with a run on it, seen from the conductor's seat.
type rig struct {
	*testing.T
	server    *server.Server
	conn      *bus.Conn
	conductor *bus.Member
	events    chan event.Event
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{T: t, events: make(chan event.Event, 100)}
	var err error
	r.server, err = server.Start(run, t.TempDir())
	r.must(err)
	t.Cleanup(r.server.Close)
	r.conn, err = bus.Connect(r.server.Member, "test")
	r.must(err)
	t.Cleanup(r.conn.Close)
	r.must(r.conn.CreateStream(t.Context(), run))
	r.conductor = r.conn.Join(bus.NewSeat(run, "", 0), event.Conductor, []string{"hunter22"})
	go func() {
		_ = r.conductor.Follow(t.Context(), func(e event.Event) error {
			r.events <- e
			return nil
		})
	}()
	r.publish(&event.Plan{})
	r.next("plan")
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// connect makes a plain NATS client.
func (r *rig) connect(access bus.Access, options ...nats.Option) *nats.Conn {
	r.Helper()
	nc, err := nats.Connect(access.URL, append(options, nats.UserInfo(access.User, access.Password))...)
	r.must(err)
	r.Cleanup(nc.Close)
	return nc
}

func (r *rig) publish(payload event.Payload) uint64 {
	r.Helper()
	seq, err := r.conductor.Publish(r.Context(), "", payload)
	r.must(err)
	return seq
}

// next insists on the types of the next events, and gives the last of them.
func (r *rig) next(types ...event.Type) (e event.Event) {
	r.Helper()
	for _, want := range types {
		select {
		case e = <-r.events:
			if e.Type != want {
				r.Fatalf("got a %s event (%+v), want %s", e.Type, e.Data, want)
			}
		case <-time.After(30 * time.Second):
			r.Fatalf("no %s event came", want)
		}
	}
	return e
}

// answerer is a stage that only answers.
type answerer func(context.Context, event.Command) (event.Reply, error)

func (answerer) Observe(event.Event)          {}
func (answerer) Resume(context.Context) error { return nil }
func (a answerer) Answer(ctx context.Context, c event.Command) (event.Reply, error) {
	return a(ctx, c)
}

// serve runs a stage until the returned function is called.
func (r *rig) serve(name event.Stage, stage answerer) (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = bus.Serve(ctx, bus.Handoff{Access: r.server.Member, Seat: r.conductor.Seat}, name, func(bus.Env) bus.Stage { return stage })
	}()
	return func() { cancel(); <-done }
}

func TestARestartedStageAnswersOnlyWhatIsOpen(t *testing.T) {
	r := newRig(t)
	cuts := make(chan int, 10)
	faulter := func(_ context.Context, c event.Command) (event.Reply, error) {
		cuts <- c.(*event.Fault).Cycle
		return &event.Close{Cycle: c.(*event.Fault).Cycle}, nil
	}
	stop := r.serve(event.Faulter, faulter)
	r.publish(&event.Fault{Cycle: 1})
	r.next("fault", "close")
	stop()

	second := r.publish(&event.Fault{Cycle: 2})
	defer r.serve(event.Faulter, faulter)()
	if answer := r.next("fault", "close").Data.(*event.Close); answer.To != second {
		t.Errorf("the close answers %d, want %d", answer.To, second)
	}
	if got := fmt.Sprint(<-cuts, <-cuts, len(cuts)); got != "1 2 0" {
		t.Errorf("cycles cut, and then how many more: %s", got)
	}
}

func TestAnAbortReachesABusyStageAndLaterCommandsStillRun(t *testing.T) {
	r := newRig(t)
	busy := make(chan struct{})
	defer r.serve(event.Launcher, func(ctx context.Context, c event.Command) (event.Reply, error) {
		if c.Type() == "stop" {
			return &event.Stopped{}, ctx.Err()
		}
		close(busy)
		<-ctx.Done()
		return nil, ctx.Err()
	})()
	r.publish(&event.Launch{})
	<-busy
	r.publish(&event.Abort{})
	r.publish(&event.Stop{})
	r.next("launch", "abort", "stop", "stopped")
}

func TestAStagesErrorBecomesAProblem(t *testing.T) {
	r := newRig(t)
	defer r.serve(event.Faulter, func(context.Context, event.Command) (event.Reply, error) {
		return nil, errors.New("cannot reach http://me:pw@api")
	})()
	r.publish(&event.Arm{})
	if got := r.next("arm", "problem").Data.(*event.Problem).Message; got != "cannot reach http://***@api" {
		t.Errorf("got %q", got)
	}
}

func TestARepeatedKeyIsOneEventWithoutItsSecrets(t *testing.T) {
	r := newRig(t)
	for range 2 {
		_, err := r.conductor.Publish(t.Context(), "once", &event.Notice{Message: "it said hunter22"})
		r.must(err)
	}
	r.publish(&event.End{})
	if got := r.next("notice").Data.(*event.Notice).Message; got != "it said ***" {
		t.Errorf("got %q", got)
	}
	r.next("end")
}

func TestANoticeIsNotToldAgainOnceTheServerHasForgottenIt(t *testing.T) {
	r := newRig(t)
	js, err := jetstream.New(r.connect(r.server.Member))
	r.must(err)
	stream, err := js.Stream(t.Context(), bus.StreamName(run))
	r.must(err)
	config := stream.CachedInfo().Config
	config.Duplicates = 100 * time.Millisecond
	_, err = js.UpdateStream(t.Context(), config)
	r.must(err)

	publish := func(payload event.Payload) uint64 {
		seq, err := r.conductor.Publish(t.Context(), "once", payload)
		r.must(err)
		return seq
	}
	notice, phase := publish(&event.Notice{}), publish(&event.Phase{})
	r.next("notice", "phase")
	testbed.Eventually(t, "the server to forget", func() bool { return publish(&event.Phase{}) != phase })
	if again := publish(&event.Notice{}); again != notice {
		t.Errorf("the notice is event %d, and again event %d", notice, again)
	}
}

func TestASlowStageAnswersOnlyTheLatestOfItsBacklog(t *testing.T) {
	r := newRig(t)
	busy, free := make(chan struct{}), make(chan struct{})
	defer r.serve(event.Sampler, func(_ context.Context, c event.Command) (event.Reply, error) {
		if c.(*event.Read).Cycle == 0 {
			close(busy)
			<-free
		}
		time.Sleep(10 * time.Millisecond)
		return &event.Reading{Cycle: c.(*event.Read).Cycle}, nil
	})()
	r.publish(&event.Read{})
	r.next("read")
	<-busy
	const backlog = 50
	for cycle := range backlog {
		r.publish(&event.Read{Cycle: cycle + 1})
		r.next("read")
	}
	close(free)
	for answers := 1; r.next("reading").Data.(*event.Reading).Cycle != backlog; answers++ {
		if answers == backlog/2 {
			t.Fatal("it works through every command")
		}
	}
}

func TestAnEventThatOnlyClaimsToBeOursIsNotBelieved(t *testing.T) {
	r := newRig(t)
	for _, host := range []string{"", "elsewhere"} {
		_, err := r.conn.Join(bus.NewSeat(run, host, 0), event.Launcher, nil).Publish(t.Context(), "", &event.Started{PID: 1})
		r.must(err)
	}
	if e := r.next("foreign", "started"); e.Seq != 3 || e.Source != "launcher@elsewhere" {
		t.Errorf("got %+v", e)
	}
}

func TestAnEndThatIsNotOursEndsNothing(t *testing.T) {
	r := newRig(t)
	_, err := r.conn.Join(bus.NewSeat(run, "", 0), event.Conductor, nil).Publish(t.Context(), "", &event.End{})
	r.must(err)
	r.publish(&event.Phase{})
	r.next("foreign", "phase")
}

func TestReadersReadFromTheFirstEventAndDoNothingElse(t *testing.T) {
	r := newRig(t)
	if _, err := nats.Connect(r.server.URL()); err == nil {
		t.Error("the bus let in a client with no credentials")
	}
	refusals := make(chan error, 10)
	nc := r.connect(r.server.Reader, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	refused := func(subject string) {
		select {
		case err := <-refusals:
			if !errors.Is(err, nats.ErrPermissionViolation) {
				t.Errorf("%s: %v", subject, err)
			}
		case <-time.After(30 * time.Second):
			t.Errorf("%s was not refused", subject)
		}
	}
	subjects := []string{bus.Subject(run, "abort"), "soak-agent.edge", "$JS.API.STREAM.CREATE.MINE"}
	for _, request := range []string{"STREAM.DELETE", "STREAM.PURGE", "STREAM.UPDATE", "STREAM.MSG.DELETE", "CONSUMER.LIST", "CONSUMER.NAMES"} {
		subjects = append(subjects, "$JS.API."+request+"."+bus.StreamName(run))
	}
	for _, subject := range subjects {
		r.must(nc.Publish(subject, nil))
		refused(subject)
	}
	for _, subject := range []string{r.server.Member.Inbox + ".>", "$JS.>"} {
		_, err := nc.SubscribeSync(subject)
		r.must(err)
		refused(subject)
	}

	js, err := jetstream.New(nc)
	r.must(err)
	consumer, err := js.OrderedConsumer(t.Context(), bus.StreamName(run), jetstream.OrderedConsumerConfig{})
	r.must(err)
	first, err := consumer.Next()
	r.must(err)
	if !strings.Contains(string(first.Data()), `"type":"plan"`) {
		t.Errorf("first message: %s", first.Data())
	}
}

func TestASubscriberThatStopsReadingHoldsUpNoPublish(t *testing.T) {
	r := newRig(t)
	stuck, err := net.Dial("tcp", strings.TrimPrefix(r.server.URL(), "nats://"))
	r.must(err)
	defer stuck.Close()
	_, err = fmt.Fprintf(stuck, "CONNECT {\"user\":%q,\"pass\":%q}\r\nSUB soak.> 1\r\nPING\r\n", r.server.Reader.User, r.server.Reader.Password)
	r.must(err)
	lines := bufio.NewScanner(stuck)
	lines.Buffer(nil, 2<<20)
	for lines.Text() != "PONG" {
		if !lines.Scan() {
			t.Fatal("the subscriber was turned away")
		}
	}
	// So many megabytes would make the server slow the publisher, if it kept them all for the subscriber.
	const sent = 62
	nc, body := r.connect(r.server.Member), make([]byte, 1<<20)
	for range sent {
		r.must(nc.Publish("soak.other.reading", body))
	}
	r.must(nc.FlushTimeout(time.Minute))
	r.publish(&event.End{})
	r.next("end")
	_, _ = fmt.Fprint(stuck, "PING\r\n")
	kept := 0
	for lines.Scan() && lines.Text() != "PONG" {
		if strings.HasPrefix(lines.Text(), "MSG soak.other.") {
			kept++
		}
	}
	if kept == sent {
		t.Error("the server kept every message for it")
	}
}

func TestFollowReportsALostBus(t *testing.T) {
	r := newRig(t)
	err := r.conn.Follow(t.Context(), run, func(event.Event) error {
		r.server.Close()
		return nil
	})
	if !errors.Is(err, bus.ErrLost) {
		t.Errorf("got %v", err)
	}
}
