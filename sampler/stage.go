// Package sampler is the stage that reads what each client holds and confirms
// its recoveries.
//
// It reads started, exited, armed, launched, phase, fault, close, restart, stop
// and abort, and its own events to find its place after a restart. It answers
// read with reading, and writes inventory, recovery, overdue and notice.
package sampler

import (
	"context"
	"fmt"
	"sync"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler/proc"
)

// maxListed bounds the processes listed in one Reading, to fit a bus message.
const maxListed = 6000

type stage struct {
	env bus.Env
	// wake tells the watcher that there is something new to look for.
	wake chan struct{}

	// mu guards the rest, and the clients, between the bus's goroutine and the watcher.
	mu      sync.Mutex
	clients []*client
	byName  map[string]*client
	table   proc.Table
	armed   *event.Armed
	phase   event.PhaseName
	// live is set once the stream's past has been folded.
	live bool
	// faulting is set from a fault's command to its close.
	faulting bool
	// asked is the sequence number of the latest read.
	asked uint64
	// lastHeard is the time of this stage's latest event.
	lastHeard float64
	around    surroundings
}

// fact is an event to publish once the lock is released.
type fact struct {
	key     string
	payload event.Payload
}

// New builds the stage.
func New(env bus.Env) bus.Stage {
	s := &stage{env: env, wake: make(chan struct{}, 1), byName: map[string]*client{}, armed: &event.Armed{}}
	planned := env.Plan.ClientsOn(env.Host)
	for _, p := range planned {
		c := &client{name: p.Name, listed: min(event.MaxTree, max(2, maxListed/len(planned))), scraper: newScraper(p)}
		s.clients = append(s.clients, c)
		s.byName[p.Name] = c
	}
	return s
}

// Resume implements bus.Stage.
func (s *stage) Resume(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live = true
	now := s.env.Elapsed()
	for _, c := range s.clients {
		for _, h := range c.hits {
			h.excuse(max(s.lastHeard, h.lifted), now)
		}
		if c.scraper != nil {
			go c.scraper.run(ctx, s.env.Publish)
			if c.started != nil {
				c.scraper.ask()
			}
		}
	}
	s.around.start(ctx, s.env.Plan)
	go s.watch(ctx)
	return nil
}

// Answer implements bus.Stage.
func (s *stage) Answer(_ context.Context, command event.Command) (event.Reply, error) {
	read, ok := command.(*event.Read)
	if !ok {
		return nil, nil
	}
	reading, facts := s.read(read)
	s.publish(facts)
	return reading, nil
}

func (s *stage) read(read *event.Read) (*event.Reading, []fact) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.view()
	counted := len(s.env.Plan.Faults.Kinds) > 0 && (read.Phase == event.PhaseBaseline || read.Phase == event.PhaseFinal)
	reading := &event.Reading{Phase: read.Phase, Cycle: read.Cycle, Clients: make([]event.ClientReading, len(s.clients))}
	var facts []fact
	for i, c := range s.clients {
		r := &reading.Clients[i]
		*r = c.measure(v)
		c.readJVM(r)
		r.Unsettled = s.faulting || c.hits.latest() != nil
		if counted && !r.Gone {
			c.look(v)
			r.Connections = c.sockets.connections()
		}
		if read.Inventory && r.Processes > 0 {
			facts = append(facts, c.inventory(v, r, read.Phase, fmt.Sprint("asked/", s.asked)))
		} else if read.Phase == event.PhaseCycling && !r.Unsettled && c.peak.passedBy(r, v.now) {
			facts = append(facts, c.inventory(v, r, read.Phase, fmt.Sprint("high/", s.asked)))
		}
	}
	// The counters come last. The event is dated when it is published, and
	// those from the start of a slow reading would look like a stall.
	now := s.env.Elapsed()
	for i, c := range s.clients {
		r := &reading.Clients[i]
		c.complete(r, now)
		r.P50Ms, r.P99Ms = c.progress.takeLatencies()
		// Scraped after the reading, so that serving it shows in no count.
		c.scraper.ask()
	}
	s.around.describe(reading, s.clients)
	return reading, facts
}

func (s *stage) publish(facts []fact) {
	for _, f := range facts {
		s.env.Publish(f.key, f.payload)
	}
}

// view is one look at the machine, which all clients share. Each part is read
// only if it is needed.
type view struct {
	now     float64
	armed   *event.Armed
	network proc.Network
	// refresh brings the process table up to date, once.
	refresh func() error
	table   *proc.Table
}

func (s *stage) view() *view {
	return &view{now: s.env.Elapsed(), armed: s.armed, table: &s.table, refresh: sync.OnceValue(s.table.Refresh)}
}
