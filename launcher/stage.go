// Package launcher builds, starts, adopts and stops the loads: as a stage of a
// soak, and on the same code for `soakctl loads`.
//
// It reads armed, launch and stop. It writes started, launched, exited, stopped
// and notice, and reads its own again after a restart.
package launcher

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/journal"
)

type stage struct {
	site
	env   bus.Env
	armed *event.Armed
	// started and exited are by client.
	started           map[string]event.Started
	exited            map[string]bool
	launched, stopped bool
	// life ends with the stage.
	life context.Context
	// endWatch has the watch take a last look, and waits for it. It is nil until the watch begins.
	endWatch func()
}

// New makes the launcher stage.
func New(env bus.Env) bus.Stage {
	return &stage{
		site: newSite(env.Plan), env: env, armed: &event.Armed{},
		started: map[string]event.Started{}, exited: map[string]bool{},
	}
}

// Observe implements bus.Stage.
func (s *stage) Observe(e event.Event) {
	if e.Source.Host() != s.env.Host {
		return
	}
	switch data := e.Data.(type) {
	case *event.Armed:
		s.armed = data
	case *event.Started:
		s.started[data.Client] = *data
	case *event.Launched:
		s.launched = true
	case *event.Exited:
		s.exited[data.Client] = true
	case *event.Stopped:
		s.stopped = true
	}
}

// Resume implements bus.Stage.
func (s *stage) Resume(ctx context.Context) error {
	s.life = ctx
	if s.launched && !s.stopped {
		journals := journal.All(s.plan.StateDir)
		var members []*member
		for _, client := range slices.Sorted(maps.Keys(s.started)) {
			if !s.exited[client] {
				members = append(members, newMember(s.started[client], journals))
			}
		}
		s.beginWatch(members)
	}
	return nil
}

// Answer implements bus.Stage.
func (s *stage) Answer(ctx context.Context, command event.Command) (event.Reply, error) {
	switch command.(type) {
	case *event.Launch:
		return s.launch(ctx)
	case *event.Stop:
		return s.stopLoads(ctx)
	}
	return nil, nil
}

func (s *stage) journalPath() string { return journal.Path(s.plan.StateDir, s.env.Run, s.env.Host) }

func (s *stage) launch(ctx context.Context) (event.Reply, error) {
	l := &launch{
		site: s.site, clients: s.plan.ClientsOn(s.env.Host), journalPath: s.journalPath(),
		owner: s.env.Owner, outlive: s.plan.Keep,
		armed: s.armed, disturbed: len(s.plan.Faults.Kinds) > 0,
		known: s.started,
		announce: func(started event.Started) {
			if _, known := s.started[started.Client]; !known {
				s.started[started.Client] = started
				s.env.Publish(started.Client, &started)
			}
		},
	}
	if err := l.run(ctx); err != nil {
		return nil, err
	}
	s.beginWatch(l.members)
	return &event.Launched{}, nil
}

func (s *stage) stopLoads(ctx context.Context) (event.Reply, error) {
	if s.endWatch != nil {
		s.endWatch()
	}
	if s.plan.Keep {
		return &event.Stopped{}, nil
	}
	j, err := journal.Open(s.journalPath())
	if err != nil {
		return nil, err
	}
	// The end of this stage is no reason to cut the loads' ten seconds short.
	if err := s.stop(context.WithoutCancel(ctx), j, "the run was stopped"); err != nil {
		return nil, err
	}
	return &event.Stopped{Clients: slices.Sorted(maps.Keys(j.Loads))}, nil
}

// beginWatch publishes, in the background, what becomes of the members.
func (s *stage) beginWatch(members []*member) {
	w := &watch{lookout: lookout{site: s.site}, members: members, publish: s.env.Publish, told: map[string]bool{}}
	last := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { w.run(s.life, last) })
	s.endWatch = sync.OnceFunc(func() {
		close(last)
		running.Wait()
	})
}
