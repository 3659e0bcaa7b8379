package conductor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/statedir"
)

// lease is how long an agent keeps its clients running without word from the
// conductor. By then the conductor has given the agent up.
const lease = agentSilence + 10*time.Second

var (
	runID = regexp.MustCompile(`^[0-9a-z-]{1,40}$`)

	errOver = errors.New("the run is over")
)

// Agent runs the launcher, sampler and faulter of one machine, for one run at a time.
type Agent struct {
	Name   string
	Access bus.Access
	// Plan gives this host's part of a run, from the agent's own file.
	Plan func(run *event.Plan) (*event.Plan, error)
	Log  *slog.Logger

	conn     *bus.Conn
	programs map[event.Stage]string

	mu sync.Mutex
	// current is the latest run that the agent took part in.
	current *engagement
}

// engagement is an agent's part in one run.
type engagement struct {
	run    string
	expiry *time.Timer
	// ctx ends, with the reason, when the agent leaves the run. done closes once it has cleaned up.
	ctx  context.Context
	done chan struct{}
}

// Serve takes part in runs until ctx ends.
func (a *Agent) Serve(ctx context.Context) (err error) {
	if a.programs, err = FindPrograms(ctx, hostStages...); err != nil {
		return err
	}
	if a.conn, err = bus.Connect(a.Access, "soakctl agent "+a.Name); err != nil {
		return redacted(err, a.Access.Secrets())
	}
	defer a.conn.Close()
	a.conn.OnChange(func(connected bool) {
		if connected {
			a.Log.Info("back on the bus")
		} else {
			a.Log.Warn("lost the bus, and trying to reach it again")
		}
	})
	if err := a.conn.Accept(ctx, a.Name, func(i bus.Invitation) error { return a.consider(ctx, i) }); err != nil {
		return err
	}
	a.Log.Info("waiting for a run", "agent", a.Name)
	select {
	case <-ctx.Done():
	case <-a.conn.Closed():
		err = redacted(a.conn.Loss(), a.Access.Secrets())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.current != nil {
		<-a.current.done
	}
	return err
}

func (a *Agent) consider(ctx context.Context, invitation bus.Invitation) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch current := a.current; {
	case current != nil && current.run == invitation.Run:
		current.expiry.Reset(lease)
		if cause := context.Cause(current.ctx); !errors.Is(cause, errOver) {
			return cause
		}
		return nil
	case invitation.Plan == nil || !runID.MatchString(invitation.Run) || ctx.Err() != nil:
		return errors.New("the agent was stopped or restarted")
	case invitation.Build != bus.Build():
		return fmt.Errorf("it is soakctl %s, and the run's is %s", bus.Build(), invitation.Build)
	case current != nil:
		// The previous run may have ended a moment ago.
		select {
		case <-current.done:
		case <-time.After(5 * time.Second):
			return fmt.Errorf("it is busy with the run %s", current.run)
		}
	}
	plan, err := a.Plan(invitation.Plan)
	if err != nil {
		return err
	}
	lock, err := statedir.TakeLock(plan.StateDir)
	if err != nil {
		return err
	}
	ctx, leave := context.WithCancelCause(ctx)
	e := &engagement{run: invitation.Run, ctx: ctx, done: make(chan struct{})}
	e.expiry = time.AfterFunc(lease, func() { leave(fmt.Errorf("it heard nothing from soakctl for %s", lease)) })
	a.current = e
	a.Log.Info("joined a run", "run", e.run, "clients", len(plan.Clients))
	go func() {
		defer close(e.done)
		defer lock.Release()
		a.play(ctx, leave, plan, bus.NewSeat(e.run, a.Name, invitation.Elapsed))
	}()
	return nil
}

// play runs the stages until the run ends or leave is called, and then stops the loads.
func (a *Agent) play(ctx context.Context, leave context.CancelCauseFunc, plan *event.Plan, seat bus.Seat) {
	secrets := secretsOf(plan, &a.Access)
	member := a.conn.Join(seat, event.Conductor, secrets)
	quit := func(err error) { leave(redacted(err, secrets)) }
	crew := startCrew(ctx, a.programs, bus.Handoff{Seat: seat, Owner: os.Getpid(), Plan: plan}, member, quit)
	err := member.Follow(ctx, func(e event.Event) error {
		switch data := e.Data.(type) {
		case *event.Lost:
			if data.Host == a.Name {
				return errors.New("soakctl gave this agent up: " + data.Reason)
			}
		case *event.Stopped:
			// Nothing more is asked of this host, and the stream is about to be removed.
			if e.Source.Host() == a.Name {
				return errOver
			}
		}
		return nil
	})
	if err == nil {
		err = errOver
	}
	quit(err)
	crew.dismiss()
	if err := release(plan, seat.Run); err != nil {
		a.Log.Error("could not stop the loads", "run", seat.Run, "error", redacted(err, secrets))
	}
	a.Log.Info("left the run", "run", seat.Run, "reason", context.Cause(ctx))
}
