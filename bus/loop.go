package bus

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/soakctl/soakctl/bus/event"
)

// loop feeds one stage from the stream and publishes its answers.
type loop struct {
	name   event.Stage
	stage  Stage
	member *Member
	// open holds the commands that the stream does not show as answered. A
	// command replaces an earlier one of its type: that one's moment has passed.
	open []event.Event
	// work is cancelled by the abort event, whose sequence number is aborted.
	work    context.Context
	aborted atomic.Uint64
}

// Serve runs a stage until the run's end event, or until ctx ends.
func Serve(ctx context.Context, handoff Handoff, name event.Stage, build func(Env) Stage) error {
	conn, err := Connect(handoff.Access, Program(name))
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	secrets := handoff.Access.Secrets()
	if handoff.Plan != nil {
		secrets = append(secrets, handoff.Plan.Secrets()...)
	}
	l := &loop{name: name, member: conn.Join(handoff.Seat, name, secrets)}
	l.stage = build(Env{
		Plan: handoff.Plan, Run: handoff.Seat.Run, Host: handoff.Seat.Host, Owner: handoff.Owner,
		Elapsed: handoff.Seat.Clock.Elapsed,
		Publish: func(key string, fact event.Payload) {
			if _, err := l.member.Publish(ctx, key, fact); err != nil {
				fail(err)
			}
		},
	})
	history, err := conn.lastSeq(ctx, handoff.Seat.Run)
	if err != nil {
		return fmt.Errorf("cannot find the run's stream: %w", err)
	}

	work, abort := context.WithCancel(ctx)
	defer abort()
	l.work = work
	events := make(chan event.Event, 256)
	go func() {
		defer close(events)
		// This goroutine runs ahead of the stage, so that an abort reaches a stage that is busy.
		err := l.member.Follow(ctx, func(e event.Event) error {
			if _, ok := e.Data.(*event.Abort); ok && l.aborted.CompareAndSwap(0, e.Seq) {
				abort()
			}
			select {
			case events <- e:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
		if err != nil {
			fail(err)
		}
	}()
	if err := l.run(ctx, events, history); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// run folds the first history events without acting, and then serves.
func (l *loop) run(ctx context.Context, events <-chan event.Event, history uint64) error {
	for e := range events {
		l.stage.Observe(e)
		l.track(e)
		if e.Seq < history {
			continue
		}
		if e.Seq == max(history, 1) {
			if err := l.stage.Resume(ctx); err != nil {
				return err
			}
		}
		// A stage that has fallen behind catches up first, so that its backlog is one command of each type.
		if len(events) > 0 {
			continue
		}
		for _, command := range l.open {
			if err := l.answer(ctx, command); err != nil {
				return err
			}
		}
		l.open = l.open[:0]
	}
	return nil
}

func (l *loop) track(e event.Event) {
	switch data := e.Data.(type) {
	case event.Command:
		if data.For(l.name) && e.Source == event.Conductor.On("") {
			l.open = slices.DeleteFunc(l.open, func(c event.Event) bool { return c.Type == e.Type })
			l.open = append(l.open, e)
		}
	case event.Reply:
		if e.Source == l.member.source {
			l.open = slices.DeleteFunc(l.open, func(c event.Event) bool { return c.Seq == data.Answers().To })
		}
	}
}

func (l *loop) answer(ctx context.Context, command event.Event) error {
	work := l.work
	if aborted := l.aborted.Load(); aborted != 0 && command.Seq > aborted {
		work = ctx
	}
	if work.Err() != nil {
		return nil
	}
	reply, err := l.stage.Answer(work, command.Data.(event.Command))
	if work.Err() != nil {
		return nil
	}
	if err != nil {
		reply = &event.Problem{Message: err.Error()}
	}
	if reply == nil {
		return nil
	}
	reply.Answers().To = command.Seq
	_, err = l.member.Publish(ctx, "answer/"+strconv.FormatUint(command.Seq, 10), reply)
	return err
}
