package conductor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/eventlog"
)

// walker takes a run through its phases. It is one goroutine: whenever it waits,
// it folds the events that arrive and asks for the periodic readings that fall due.
type walker struct {
	plan   *event.Plan
	member *bus.Member
	crew   *crew
	// events is fed by record, and closed when the stream ends.
	events chan event.Event
	// failures brings the faults of the harness from other goroutines.
	failures chan error

	// hosts have clients, have joined the run and are not lost.
	hosts   []string
	debts   debts
	clients roster
	// replies holds the latest answer of each type.
	replies map[event.Type]event.Reply
	muster  muster
	pause   pauseWatch
	// awake is when readings may go on after a pause.
	awake time.Time

	phase event.PhaseName
	cycle int
	// readEvery is the period of the readings, or 0 while there are none.
	readEvery time.Duration
	nextRead  time.Time
	// faulting is set from a fault command to its answer.
	faulting bool
}

func newWalker(plan *event.Plan, member *bus.Member) *walker {
	return &walker{
		plan: plan, member: member, hosts: slices.DeleteFunc(plan.Hosts(), func(host string) bool { return host != "" }),
		events: make(chan event.Event, 1024), failures: make(chan error, 1),
		debts: debts{}, clients: newRoster(plan), replies: map[event.Type]event.Reply{},
		muster: newMuster(),
	}
}

// fail ends the run from another goroutine. The first failure is the one reported.
func (w *walker) fail(err error) {
	select {
	case w.failures <- err:
	default:
	}
}

// record writes the stream to the log, and passes it on to the watcher and the walker.
func (w *walker) record(ctx context.Context, log *eventlog.Writer, watch func(event.Event)) {
	defer close(w.events)
	logging := true
	err := w.member.Follow(ctx, func(e event.Event) error {
		// A log that cannot be written ends the run, but the events that end it must still flow.
		if logging {
			if err := log.Append(e); err != nil {
				logging = false
				w.fail(err)
			}
		}
		if watch != nil {
			watch(e)
		}
		select {
		case w.events <- e:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err != nil {
		w.fail(err)
	}
}

// forever is a deadline that leaves the end of a wait to its condition.
var forever = time.Now().Add(100 * 365 * 24 * time.Hour)

// until waits for a condition or a deadline, whichever comes first.
func (w *walker) until(ctx context.Context, deadline time.Time, done func() bool) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		if err := cmp.Or(ctx.Err(), w.wake(ctx)); err != nil {
			return err
		}
		if err := errors.Join(w.readIfDue(ctx), w.chaseDebts(ctx)); err != nil {
			return err
		}
		if done() || !time.Now().Before(deadline) {
			return nil
		}
		timer.Reset(min(time.Until(deadline), time.Until(w.readDue()), time.Second))
		select {
		case <-ctx.Done():
		case <-timer.C:
		case err := <-w.failures:
			return err
		case e, open := <-w.events:
			if !open {
				return cmp.Or(w.failure(), bus.ErrLost)
			}
			if err := w.observe(e); err != nil {
				return err
			}
		}
	}
}

// failure takes the fault that another goroutine reported, if there is one.
func (w *walker) failure() error {
	select {
	case err := <-w.failures:
		return err
	default:
		return nil
	}
}

func (w *walker) sleep(ctx context.Context, d time.Duration) error {
	return w.until(ctx, time.Now().Add(d), w.clients.allGone)
}

func (w *walker) observe(e event.Event) error {
	w.clients.observe(e)
	w.observeProxies(e)
	if reply, ok := e.Data.(event.Reply); ok && w.debts.settle(e.Source, reply) {
		w.replies[e.Type] = reply
	}
	switch data := e.Data.(type) {
	case *event.Problem:
		if host := e.Source.Host(); host == "" {
			return errors.New(data.Message)
		} else if slices.Contains(w.hosts, host) {
			return fmt.Errorf("on %s: %s", host, data.Message)
		}
	case *event.Restart:
		w.debts.extend(data.Stage.On(e.Source.Host()))
	case *event.Lost:
		w.hosts = slices.DeleteFunc(w.hosts, func(host string) bool { return host == data.Host })
		w.debts.forgive(data.Host)
		if w.phase == event.PhaseStarting {
			return fmt.Errorf("lost the agent %s: %s", data.Host, data.Reason)
		}
	}
	return nil
}

func (w *walker) publish(ctx context.Context, fact event.Payload) error {
	_, err := w.member.Publish(ctx, "", fact)
	return err
}

// send publishes a command, which the stage must answer within the limit on every host.
func (w *walker) send(ctx context.Context, command event.Command, stage event.Stage, limit time.Duration) error {
	seq, err := w.member.Publish(ctx, "", command)
	if err != nil {
		return err
	}
	hosts := []string{""}
	if slices.Contains(hostStages, stage) {
		hosts = w.hosts
	}
	for _, host := range hosts {
		limit := limit
		if host != "" {
			// A late agent is given up for good, and the delay may be a cluster's that has lost a node.
			limit += bus.Patience
		}
		w.debts.add(stage.On(host), command.Type(), seq, limit)
	}
	return nil
}

// call sends a command and waits for its answers.
func (w *walker) call(ctx context.Context, command event.Command, stage event.Stage, limit time.Duration) error {
	if err := w.send(ctx, command, stage, limit); err != nil {
		return err
	}
	return w.answered(ctx, stage)
}

func (w *walker) answered(ctx context.Context, stage event.Stage) error {
	return w.until(ctx, forever, func() bool { return !w.debts.owedBy(stage) })
}

// chaseDebts restarts a stage of ours that is late with an answer, and gives up on an agent's.
func (w *walker) chaseDebts(ctx context.Context) error {
	for source, d := range w.debts.overdue() {
		reason := fmt.Sprintf("did not answer a %s command within %s", d.command, d.limit)
		if source.Host() == "" {
			// The crew takes a stage that lived through a long limit for a healthy one.
			if d.missed > maxRestarts {
				return fmt.Errorf("%s %s, and was restarted %d times", bus.Program(source.Stage()), reason, maxRestarts)
			}
			w.crew.restart(source.Stage(), "it "+reason)
			continue
		}
		lost := &event.Lost{Host: source.Host(), Reason: fmt.Sprintf("its %s %s", source.Stage(), reason)}
		if _, err := w.member.Publish(ctx, lost.Host, lost); err != nil {
			return err
		}
	}
	return nil
}

// latest gives the most recent answer of a type.
func latest[R event.Reply](w *walker) (reply R, err error) {
	reply, ok := w.replies[reply.Type()].(R)
	if !ok {
		return reply, fmt.Errorf("a stage answered, but not with a %s event", reply.Type())
	}
	return reply, nil
}
