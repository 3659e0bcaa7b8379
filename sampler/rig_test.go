package sampler

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/sampler/proc"
)

const puppetVariable = "SAMPLER_TEST_PUPPET"

func TestMain(m *testing.M) {
	if os.Getenv(puppetVariable) != "" {
		puppet()
		return
	}
	os.Exit(m.Run())
}

// puppet is a client that does what its input says, and answers each line.
func puppet() {
	var held []io.Closer
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var verb, object string
		_, _ = fmt.Sscan(lines.Text(), &verb, &object)
		var opened io.Closer
		var err error
		switch verb {
		case "dial":
			opened, err = net.Dial("tcp", object)
		case "create":
			opened, err = os.Create(object)
		case "close":
			err, held = held[0].Close(), held[1:]
		}
		if opened != nil {
			held = append(held, opened)
		}
		fmt.Println(err)
	}
}

// rig runs the stage against a puppet, and stands in for the bus and the other stages.
type rig struct {
	*testing.T
	plan    *event.Plan
	client  proc.ID
	input   io.Writer
	answers *bufio.Scanner
	output  *os.File
	server  string
	cycle   int
	began   time.Time
	// skipped moves the clock on.
	skipped atomic.Int64

	mu    sync.Mutex
	log   []event.Event
	keys  map[string]bool
	stage bus.Stage
	stop  context.CancelFunc
}

// newRig starts the puppet, behind the wrapper if one is given.
func newRig(t *testing.T, configure func(*event.Plan), wrapper ...string) *rig {
	t.Parallel()
	r := &rig{T: t, server: testbed.Echo(t), began: time.Now(), keys: map[string]bool{}, plan: &event.Plan{
		Clients: []event.Client{{Name: "worker"}},
		Faults:  event.Faults{Kinds: []event.FaultKind{event.FaultReset}},
		Limits:  event.Limits{StallSeconds: 600, BlackholeSeconds: 600},
	}}
	if configure != nil {
		configure(r.plan)
	}
	argv := slices.Concat(wrapper, []string{must(os.Executable())})
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), puppetVariable+"=1")
	r.input, r.answers = must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))
	r.client = must(proc.Find(testbed.Start(t, cmd).PID)).ID
	r.output = must(os.Create(filepath.Join(t.TempDir(), "worker.jsonl")))
	t.Cleanup(func() { _ = r.output.Close() })
	r.do("dial " + r.server)
	r.restart()
	r.emit(event.Launcher, &event.Started{Client: "worker", PID: r.client.PID, Start: r.client.Start, Output: r.output.Name()})
	r.emit(event.Conductor, &event.Phase{Name: event.PhaseCycling})
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells this")
	}
}

func (r *rig) elapsed() float64 {
	return 1 + (time.Since(r.began) + time.Duration(r.skipped.Load())).Seconds()
}

func (r *rig) do(commands ...string) {
	r.Helper()
	for _, command := range commands {
		must(fmt.Fprintln(r.input, command))
		if !r.answers.Scan() || r.answers.Text() != "<nil>" {
			r.Fatalf("%s: %s", command, r.answers.Text())
		}
	}
}

func (r *rig) reconnect() { r.do("close", "dial "+r.server) }

func (r *rig) sample(published, consumed int) {
	must(fmt.Fprintf(r.output, "{\"published\":%d,\"consumed\":%d}\n", published, consumed))
}

func (r *rig) emit(from event.Stage, data event.Payload) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.append(from, data)
}

func (r *rig) append(from event.Stage, data event.Payload) {
	e := event.Event{Seq: uint64(len(r.log) + 1), Elapsed: r.elapsed(), Type: data.Type(), Source: from.On(""), Data: data}
	r.log = append(r.log, e)
	if r.stage != nil {
		r.stage.Observe(e)
	}
}

func (r *rig) kill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stage != nil {
		r.stop()
		r.stage = nil
	}
}

// restart replaces the stage with one that knows only the log. Unlike the bus,
// the rig does not forgive a doubled event.
func (r *rig) restart() {
	r.kill()
	r.mu.Lock()
	defer r.mu.Unlock()
	ctx, stop := context.WithCancel(r.Context())
	r.stop = stop
	r.stage = New(bus.Env{Plan: r.plan, Elapsed: r.elapsed, Publish: func(key string, fact event.Payload) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if ctx.Err() != nil {
			return
		}
		if key = string(fact.Type()) + "/" + key; r.keys[key] {
			r.Errorf("%s was published twice", key)
		}
		r.keys[key] = true
		r.append(event.Sampler, fact)
	}})
	for _, e := range r.log {
		r.stage.Observe(e)
	}
	if err := r.stage.Resume(ctx); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) read(read event.Read) event.ClientReading {
	r.emit(event.Conductor, &read)
	reading := must(r.stage.Answer(r.Context(), &read)).(*event.Reading)
	r.emit(event.Sampler, reading)
	return reading.Clients[0]
}

// established lists the puppet's connections.
func (r *rig) established() []event.SocketID {
	var ids []event.SocketID
	for _, s := range must(new(proc.Network).Sockets(must(proc.Family(r.client)))) {
		if s.State == proc.Established {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// fault reports that the puppet's connections were cut. What the puppet does
// meanwhile it does before the fault lifts, and the sockets it opens are never served.
func (r *rig) fault(kind event.FaultKind, meanwhile ...string) {
	r.cycle++
	r.emit(event.Conductor, &event.Fault{Cycle: r.cycle, Kind: kind})
	began, cut := r.elapsed(), r.established()
	r.do(meanwhile...)
	held := slices.DeleteFunc(r.established(), func(id event.SocketID) bool { return slices.Contains(cut, id) })
	r.emit(event.Faulter, &event.Close{Cycle: r.cycle, Fault: kind, Began: began, Hits: []event.Hit{
		{Client: "worker", Connections: len(cut), Cut: cut, Held: held},
	}})
}

func published[P event.Payload](r *rig) []P {
	r.mu.Lock()
	defer r.mu.Unlock()
	var found []P
	for _, e := range r.log {
		if p, ok := e.Data.(P); ok {
			found = append(found, p)
		}
	}
	return found
}

// await gives the nth event of a type, counting from 1.
func await[P event.Payload](r *rig, nth int) P {
	r.Helper()
	testbed.Eventually(r, fmt.Sprintf("%T number %d", *new(P), nth), func() bool { return len(published[P](r)) >= nth })
	return published[P](r)[nth-1]
}
