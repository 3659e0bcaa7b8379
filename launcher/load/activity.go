package load

import (
	"context"
	"fmt"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/soakctl/soakctl/launcher/load/param"
)

// grace is how long the ops in flight get to finish once their activity stops.
const grace = time.Second

// Activity is one driver at work, and the executor of its motors. It runs once.
type Activity struct {
	// Params may be Set while it runs.
	Params *param.Map
	Meter  *Meter

	alias  string
	driver Driver
	client Client
	log    *log.Logger
	policy policy
	cycles *sequence
	pace   *pacer

	// running ends when no more cycles are to start; halted says the same, at less cost.
	running context.Context
	halt    context.CancelFunc
	halted  atomic.Bool
	done    chan struct{}

	mu           sync.Mutex
	slots        []*Slot
	motors       int           // how many are running; from zero it never rises again
	idle         chan struct{} // closed when the last one returns
	began, ended time.Duration
	failure      error
	lastError    error
	warnedIn     time.Duration
	warnings     int
}

// Alias is the name that the activity is addressed by.
func (a *Activity) Alias() string { return a.alias }

// Rename changes the alias of an activity that has not started.
func (a *Activity) Rename(alias string) {
	a.alias = alias
	a.log.SetPrefix(alias + ": ")
}

// Start opens the client and starts the motors. ctx bounds only the opening.
func (a *Activity) Start(ctx context.Context) error {
	opener, opens := a.client.(Opener)
	if opens {
		if err := opener.Open(ctx); err != nil {
			a.abort(err)
			close(a.done)
			return a.Err()
		}
	}
	ops, cutShort := context.WithCancel(context.Background())
	a.mu.Lock()
	a.idle, a.began = make(chan struct{}), Clock()
	a.mu.Unlock()
	a.Params.Observe(func(name string) { a.follow(ops, name) })
	a.follow(ops, "rate")
	a.follow(ops, "threads")

	go func() {
		select {
		case <-a.idle:
		case <-a.running.Done():
			defer time.AfterFunc(grace, cutShort).Stop()
			<-a.idle
		}
		cutShort()
		if opens {
			opener.Close()
		}
		close(a.done)
	}()
	return nil
}

// Stop asks the motors to stop, and returns at once.
func (a *Activity) Stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended == 0 {
		a.halted.Store(true)
		a.halt()
	}
}

// Done is closed once every motor has returned and the client is closed.
func (a *Activity) Done() <-chan struct{} { return a.done }

// Err returns why the activity failed, if it has.
func (a *Activity) Err() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.failure == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", a.alias, a.failure)
}

func (a *Activity) abort(err error) {
	a.mu.Lock()
	if a.failure == nil {
		a.failure = err
	}
	a.mu.Unlock()
	a.Stop()
}

func (a *Activity) threads() int { return param.Get(a.Params, "threads", param.ParseThreads) }

// follow brings the activity in line with a live parameter.
func (a *Activity) follow(ops context.Context, name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch name {
	case "rate":
		a.pace.set(param.Get(a.Params, "rate", param.ParseRate))
	case "threads":
		if a.ended == 0 {
			a.resize(ops, a.threads())
		}
	}
}

func (a *Activity) resize(ops context.Context, threads int) {
	for len(a.slots) < threads {
		a.slots = append(a.slots, a.newSlot(len(a.slots)))
	}
	for i, slot := range a.slots {
		slot.wanted.Store(i < threads)
		if i < threads && slot.actual == Stopped {
			slot.actual = Running
			a.motors++
			go a.drive(ops, slot)
		}
	}
}

func (a *Activity) newSlot(index int) *Slot {
	var input Input = &cursor{shared: a.cycles}
	if d, ok := a.client.(InputDispenser); ok {
		input = stamped{d.Input(index, input)}
	}
	var motor Motor = pump{}
	if d, ok := a.client.(MotorDispenser); ok {
		motor = d.Motor(index, motor)
	}
	return &Slot{
		Index: index, activity: a, actual: Stopped, tally: a.Meter.tally(index),
		motor: motor, input: paced{input, a.pace}, action: a.client.Action(index),
	}
}

func (a *Activity) drive(ops context.Context, slot *Slot) {
	for again := true; again; again = a.park(slot) {
		slot.released, slot.idleSince = false, Clock()
		slot.motor.Run(ops, slot)
	}
}

// park records that a motor has returned, and reports whether its slot was wanted again in the meantime.
func (a *Activity) park(slot *Slot) (again bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.halted.Load():
		slot.actual = Stopped
	case !slot.released:
		slot.actual = Finished
	case slot.wanted.Load():
		return true
	default:
		slot.actual = Stopped
	}
	if a.motors--; a.motors == 0 {
		a.ended = Clock()
		close(a.idle)
	}
	return false
}
