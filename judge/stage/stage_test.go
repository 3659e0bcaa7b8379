package stage_test

import (
	"testing"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/stage"
)

func TestAnswersComeFromTheObservedEvents(t *testing.T) {
	s := stage.New(bus.Env{})
	s.Observe(event.Event{Data: &event.Plan{Clients: []event.Client{{Name: "worker"}}}})
	s.Observe(event.Event{Data: &event.Exited{Client: "worker"}})
	reply, err := s.Answer(t.Context(), &event.Ask{Question: event.AskDoomed})
	if opinion, ok := reply.(*event.Opinion); err != nil || !ok || !opinion.Yes {
		t.Errorf("ask: %+v, %v", reply, err)
	}
	s.Observe(event.Event{Data: &event.Decide{}})
	reply, err = s.Answer(t.Context(), &event.Decide{})
	if verdict, ok := reply.(*event.Verdict); err != nil || !ok || verdict.Outcome != event.Failed {
		t.Errorf("judge: %+v, %v", reply, err)
	}
}
