// Package subscriber follows a workspace's running soak from outside it, with
// the credentials that can only read. It reads every event and writes none.
package subscriber

import (
	"context"
	"errors"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/eventlog"
	"github.com/soakctl/soakctl/bus/statedir"
)

// ErrCutShort says that the run's soakctl died before it could end the run.
var ErrCutShort = errors.New("the run was cut short: its soakctl is gone")

// Follow hands each of the run's events to a function, from the first to the
// end event, once and in order. A run does not wait for its subscribers, so
// whatever the bus can no longer supply comes from the log.
func Follow(ctx context.Context, stateDir string, run statedir.Current, each func(event.Event) error) error {
	var seen uint64
	var ended bool
	var refused error
	deliver := func(e event.Event) error {
		if e.Seq > seen {
			_, ended = e.Data.(*event.End)
			seen, refused = e.Seq, each(e)
		}
		return refused
	}
	sources := []func() error{
		func() error { return fromBus(ctx, run, deliver) },
		func() error { return fromGrowingLog(ctx, stateDir, run, seen, deliver) },
		func() error { return eventlog.Read(run.Log, deliver) },
	}
	var err error
	for _, source := range sources {
		if err = source(); ended || refused != nil || ctx.Err() != nil {
			return errors.Join(refused, ctx.Err())
		}
	}
	return errors.Join(ErrCutShort, err)
}

func fromBus(ctx context.Context, run statedir.Current, each func(event.Event) error) error {
	if run.URL == "" {
		return bus.ErrLost
	}
	conn, err := bus.Connect(bus.Access{URL: run.URL, User: run.User, Password: run.Password, Embedded: true}, "subscriber")
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Follow(ctx, run.Run, each)
}

// fromGrowingLog follows the log for as long as the run is the workspace's current one.
func fromGrowingLog(ctx context.Context, stateDir string, run statedir.Current, after uint64, each func(event.Event) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for ctx.Err() == nil {
			if now, err := statedir.Running(stateDir); err != nil || now.Run != run.Run {
				return
			}
			time.Sleep(250 * time.Millisecond)
		}
	}()
	return eventlog.Follow(ctx, run.Log, after, each)
}
