package sampler

import (
	"errors"
	"fmt"
	"maps"
	"math/bits"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/samples"
	"github.com/soakctl/soakctl/sampler/jvm"
	"github.com/soakctl/soakctl/sampler/proc"
)

// maxMetered bounds the time of one client's reading. A larger tree is only counted.
const maxMetered = 8192

// fewestJVMThreads spares most processes the search for a JVM's counters.
const fewestJVMThreads = 8

// client is all that the stage knows of one watched process tree.
type client struct {
	name string
	// listed is how many of its processes a reading may list.
	listed  int
	started *event.Started
	// ended is set once no recovery can be expected of it.
	ended bool

	tree    *proc.Tree
	members map[proc.ID]*member
	// round counts the measurements, to find the members that have gone.
	round uint64
	// java is the oldest member that was a JVM at the latest measurement.
	java *member

	output    *samples.Follower
	outputErr error
	progress  progress
	scraper   *scraper

	sockets sockets
	hits    hits
	peak    peak
}

// member is one process of a client's tree.
type member struct {
	id    proc.ID
	meter *proc.Meter
	round uint64
	usage proc.Usage
	name  string
	// perfData is the path of its JVM's counters, and searches counts the chances to find it.
	perfData string
	searches uint
}

func (c *client) start(started *event.Started) {
	if c.output != nil {
		_ = c.output.Close() // It was only read.
	}
	c.started, c.ended, c.tree, c.output = started, false, nil, nil
	if started.Output != "" {
		c.output = samples.Follow(started.Output, started.Offset)
	}
}

func (c *client) end() { c.ended, c.hits = true, nil }

func (c *client) root() proc.ID { return proc.ID{PID: c.started.PID, Start: c.started.Start} }

// recall folds one of the stage's own readings.
func (c *client) recall(r *event.ClientReading, phase event.PhaseName, live bool) {
	c.progress.recall(r, phase, live)
	if phase != event.PhaseCycling {
		c.peak.level = levelOf(r)
	}
}

// processes lists the tree, zombies included.
func (c *client) processes(v *view) ([]proc.ID, error) {
	if c.started == nil {
		return nil, errors.New("it has not been started")
	}
	if c.tree == nil {
		c.tree = v.table.Track(c.root())
	}
	if err := v.refresh(); err != nil {
		return nil, fmt.Errorf("cannot list the processes: %w", err)
	}
	return c.tree.Members(), nil
}

// follow takes in the sample lines that have been printed since the last call.
func (c *client) follow(now float64) {
	if c.output != nil {
		var batch []event.Sample
		batch, c.outputErr = c.output.Next()
		c.progress.add(batch, now)
	}
}

// measure reads what the tree holds. It is cheap enough to repeat within milliseconds.
func (c *client) measure(v *view) event.ClientReading {
	r := event.ClientReading{Client: c.name}
	c.round++
	c.java = nil
	ids, err := c.processes(v)
	switch {
	case err != nil:
	case len(ids) == 0 || ids[0] != c.root():
		err = proc.ErrGone
	case len(ids) > maxMetered:
		r.Processes, r.Gone = len(ids), !c.root().Alive()
		err = fmt.Errorf("it has %d processes, and at most %d are read", len(ids), maxMetered)
	default:
		err = c.sum(ids, &r)
	}
	if errors.Is(err, proc.ErrGone) || errors.Is(err, proc.ErrZombie) {
		r = event.ClientReading{Client: c.name, Gone: true}
	}
	if err != nil {
		r.Unread = err.Error()
	}
	for id, m := range c.members {
		if m.round != c.round {
			m.meter.Close()
			delete(c.members, id)
		}
	}
	return r
}

// sum gives no totals where a part of them is unknown: they would look like a fall.
func (c *client) sum(ids []proc.ID, r *event.ClientReading) error {
	var total proc.Usage
	var failure error
	for i, id := range ids {
		m := c.member(id)
		usage, err := m.meter.Read()
		switch {
		case err == nil:
		case i == 0:
			return err
		case errors.Is(err, proc.ErrGone):
			continue
		case !errors.Is(err, proc.ErrZombie) && !errors.Is(err, proc.ErrEnding):
			failure = err
		}
		if r.Processes++; err != nil {
			continue
		}
		total.RSSKB += usage.RSSKB
		total.Descriptors += usage.Descriptors
		total.Threads += usage.Threads
		if len(ids) > 1 && len(r.Tree) < c.listed {
			r.Tree = append(r.Tree, m.describe(usage))
		}
		if c.java == nil && usage.Threads >= fewestJVMThreads && m.isJVM() {
			c.java = m
		}
	}
	if len(r.Tree) == 1 {
		r.Tree = nil
	}
	if failure == nil {
		r.Usage = usageOf(total)
	}
	return failure
}

func (c *client) member(id proc.ID) *member {
	m := c.members[id]
	if m == nil {
		if c.members == nil {
			c.members = map[proc.ID]*member{}
		}
		m = &member{id: id, meter: proc.NewMeter(id)}
		c.members[id] = m
	}
	m.round = c.round
	return m
}

func (m *member) describe(usage proc.Usage) event.Process {
	// A process takes a new name with a new program, which also changes what it holds.
	if usage != m.usage {
		if p, err := m.id.Describe(); err == nil {
			m.name = p.Name
		}
		m.usage = usage
	}
	return event.Process{PID: m.id.PID, Start: m.id.Start, Name: m.name, Usage: usageOf(usage)}
}

// isJVM searches ever more rarely, as a JVM publishes its counters when it starts.
func (m *member) isJVM() bool {
	if m.searches++; m.perfData == "" && bits.OnesCount(m.searches) == 1 {
		m.perfData = m.id.PerfData()
	}
	return m.perfData != ""
}

func usageOf(u proc.Usage) event.Usage {
	return event.Usage{RSSKB: &u.RSSKB, Descriptors: &u.Descriptors, Threads: &u.Threads}
}

// complete adds to a measurement what the client says of itself.
func (c *client) complete(r *event.ClientReading, now float64) {
	c.follow(now)
	latest := c.progress.latest
	r.Published, r.Consumed, r.Failed, r.Samples = latest.Published, latest.Consumed, latest.Failed, c.progress.count
	if c.outputErr != nil && r.Unread == "" {
		r.Unread = "cannot read its output: " + c.outputErr.Error()
	}
	if r.Gone {
		return
	}
	r.Gauges = latest.Gauges
	if scraped := c.scraper.gauges(); len(scraped) > 0 {
		r.Gauges = maps.Clone(scraped)
		maps.Copy(r.Gauges, latest.Gauges)
	}
}

// readJVM adds the counters of the JVM that the latest measurement found, if any.
func (c *client) readJVM(r *event.ClientReading) {
	if c.java != nil && !r.Gone {
		// A JVM whose counters tell nothing is judged like any other process.
		r.JVM, _ = jvm.Read(c.java.id, c.java.perfData)
	}
}
