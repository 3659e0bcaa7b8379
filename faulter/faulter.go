// Package faulter is the stage that breaks the clients' connections, and
// records exactly which ones it broke.
//
// It answers arm with armed, fault with close, and read with census where it
// has connections to count. It reads started to learn the clients' processes,
// overdue and close to check on the broker, and its own armed to reopen the same
// proxies after a restart. It also writes notice, and problem when a fault turns
// out not to reach a client or the proxies' broker has gone.
package faulter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler/proc"
)

type stage struct {
	bus.Env
	clients []*client
	table   proc.Table
	// armed is nil until the faults have been checked.
	armed *event.Armed
	// broker is nil unless the management fault is in use.
	broker *broker
	// life is nil until Resume, and ends with the stage.
	life     context.Context
	noticed  map[string]bool
	upstream upstreamWatch
}

// New makes the stage.
func New(env bus.Env) bus.Stage {
	s := &stage{Env: env, noticed: map[string]bool{}}
	for _, c := range env.Plan.ClientsOn(env.Host) {
		s.clients = append(s.clients, &client{name: c.Name})
	}
	if len(s.clients) > 0 && slices.Contains(env.Plan.Faults.Kinds, event.FaultManagement) {
		s.broker = newBroker(env.Plan)
	}
	return s
}

// Observe implements bus.Stage.
func (s *stage) Observe(e event.Event) {
	if e.Source.Host() != s.Host {
		return
	}
	switch data := e.Data.(type) {
	case *event.Armed:
		s.armed = data
	case *event.Started:
		for _, c := range s.clients {
			if c.name == data.Client {
				c.started, c.tree = data, s.table.Track(processOf(data))
				s.checkReach(c)
			}
		}
	case *event.Overdue, *event.Close:
		s.watchUpstream(e)
	}
}

// Resume implements bus.Stage.
func (s *stage) Resume(ctx context.Context) error {
	s.life = ctx
	if s.armed == nil {
		return nil
	}
	for _, c := range s.clients {
		s.checkReach(c)
	}
	if len(s.armed.Proxies) == 0 {
		return nil
	}
	return s.openProxies(s.armed)
}

// Answer implements bus.Stage.
func (s *stage) Answer(ctx context.Context, command event.Command) (event.Reply, error) {
	switch command := command.(type) {
	case *event.Arm:
		return s.arm(ctx)
	case *event.Fault:
		if s.armed == nil {
			return nil, errors.New("the faulter was asked for a fault before it was armed")
		}
		return s.strike(ctx, command)
	case *event.Read:
		return s.census(ctx), nil
	default:
		return nil, nil
	}
}

// checkReach ends the run as soon as a client's process shows that one of the
// faults cannot touch it, which is well before the first cycle.
func (s *stage) checkReach(c *client) {
	// The pid of a client that has ended may be a stranger's by now.
	if s.life == nil || c.started == nil || !processOf(c.started).Alive() {
		return
	}
	for _, f := range faults {
		if f.reaches == nil || !slices.Contains(s.Plan.Faults.Kinds, f.kind) {
			continue
		}
		if err := f.reaches(c.started); err != nil {
			s.Publish("reach/"+c.name, &event.Problem{Message: fmt.Sprintf("the %s fault cannot reach %s: %v", f.kind, c.name, err)})
			return
		}
	}
}

func processOf(started *event.Started) proc.ID {
	return proc.ID{PID: started.PID, Start: started.Start}
}

// notice tells the user something once a run: the key outlasts a restart.
func (s *stage) notice(key, format string, args ...any) {
	if !s.noticed[key] {
		s.noticed[key] = true
		s.Publish(key, &event.Notice{Message: fmt.Sprintf(format, args...)})
	}
}
