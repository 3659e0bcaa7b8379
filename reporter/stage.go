package reporter

import (
	"context"
	"errors"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
)

type stage struct {
	fold    *Fold
	verdict *event.Verdict
}

// NewStage makes the stage that writes the plan's files when it is asked to report.
func NewStage(bus.Env) bus.Stage { return &stage{} }

func (s *stage) Observe(e event.Event) {
	switch p := e.Data.(type) {
	case *event.Plan:
		if s.fold == nil {
			s.fold = New(p.Files)
		}
	case *event.Verdict:
		s.verdict = p
	}
	if s.fold != nil {
		s.fold.Add(e)
	}
}

func (s *stage) Resume(context.Context) error { return nil }

func (s *stage) Answer(context.Context, event.Command) (event.Reply, error) {
	if s.fold == nil || s.verdict == nil {
		return nil, errors.New("a report was asked for before the run had a plan and a verdict")
	}
	files, err := s.fold.WriteFiles(s.verdict)
	if err != nil {
		return nil, err
	}
	return &event.Reported{Files: files}, nil
}
