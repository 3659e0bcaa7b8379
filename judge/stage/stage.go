// Package stage puts the judge's fold on the bus. It reads every event, and
// answers ask with opinion and judge with verdict.
package stage

import (
	"context"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge"
)

type stage struct {
	fold *judge.Fold
}

// New makes the judge stage. All that it knows comes from the stream.
func New(bus.Env) bus.Stage { return stage{fold: judge.New()} }

func (s stage) Observe(e event.Event) { s.fold.Add(e) }

func (stage) Resume(context.Context) error { return nil }

func (s stage) Answer(_ context.Context, command event.Command) (event.Reply, error) {
	switch command := command.(type) {
	case *event.Ask:
		return &event.Opinion{Yes: s.fold.Opinion(command.Question)}, nil
	case *event.Decide:
		verdict := s.fold.Verdict()
		return &verdict, nil
	}
	return nil, nil
}
