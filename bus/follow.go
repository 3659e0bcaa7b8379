package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/soakctl/soakctl/bus/event"
)

// ErrLost says that the bus went away before the run's end.
var ErrLost = errors.New("lost the bus")

// Follow hands each of a run's events to a function, from the first, once and
// in order. It returns after the end event, when the function fails, or with ErrLost.
func (c *Conn) Follow(ctx context.Context, run string, each func(event.Event) error) error {
	return c.follow(ctx, run, func(e *event.Event, _ jetstream.Msg) error { return each(*e) })
}

// follow lets each replace an event, so that an end which it does not believe ends nothing.
func (c *Conn) follow(ctx context.Context, run string, each func(*event.Event, jetstream.Msg) error) error {
	for next := uint64(1); ; {
		messages, err := c.subscribe(ctx, run, next)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.Is(err, ErrLost) {
			return err
		}
		if err != nil {
			return fmt.Errorf("%w: %w", ErrLost, err)
		}
		if ended, err := drain(ctx, messages, run, &next, each); ended || err != nil {
			return err
		}
	}
}

// drain passes on one subscription's events. Where it neither ends nor fails,
// the subscription broke and another must take over at next.
func drain(ctx context.Context, messages jetstream.MessagesContext, run string, next *uint64,
	each func(*event.Event, jetstream.Msg) error,
) (ended bool, err error) {
	defer messages.Stop()
	for {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return false, context.Cause(ctx)
		}
		meta, err := message.Metadata()
		if err != nil || meta.Sequence.Stream < *next {
			continue
		}
		if meta.Sequence.Stream > *next {
			return false, fmt.Errorf("%w: the stream has no event %d", ErrLost, *next)
		}
		e, err := event.Decode(message.Data())
		if _, newer := errors.AsType[event.NewerError](err); newer {
			return false, fmt.Errorf("cannot read event %d: %w", *next, err)
		}
		if err != nil || e.Run != run {
			e = foreign(run, *next, meta.Timestamp)
		}
		e.Seq = *next
		*next++
		if err := each(&e, message); err != nil {
			return false, err
		}
		if _, end := e.Data.(*event.End); end && e.Source == event.Conductor.On("") {
			return true, nil
		}
	}
}

// foreign stands in for a message that is not the run's own, so that the log has no gap.
func foreign(run string, seq uint64, at time.Time) event.Event {
	return event.Event{
		V: event.Version, Seq: seq, Run: run, At: at.UTC(), Type: "foreign", Source: "unknown",
		Data: &event.Unknown{RawMessage: []byte("{}")},
	}
}
