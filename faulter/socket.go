package faulter

import (
	"context"
	"errors"
	"fmt"

	"github.com/soakctl/soakctl/bus/borrow"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler/proc"
)

// socketFault resets a client's own outbound connections from outside, so that
// it needs no proxy and no change.
var socketFault = fault{kind: event.FaultSocket, available: socketAvailable, reaches: socketReaches, strike: strikeSockets}

const throughProxy = "Or give --broker and use --faults network, which needs no rights"

func socketAvailable(_ context.Context, _ *event.Plan, clients []event.Client) error {
	if err := borrow.Supported(); err != nil {
		return fmt.Errorf("%w. %s", err, throughProxy)
	}
	for _, c := range clients {
		if c.PID != 0 {
			if err := socketReaches(&event.Started{PID: c.PID}); err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
		}
	}
	return nil
}

func socketReaches(started *event.Started) error {
	lender, err := borrow.From(started.Keeper, started.PID)
	switch {
	case err == nil:
		lender.Close()
	case !errors.Is(err, borrow.ErrGone):
		return fmt.Errorf("%w. %s", err, throughProxy)
	}
	// A client that has ended is the launcher's to report.
	return nil
}

func strikeSockets(ctx context.Context, r *round) error {
	r.begin()
	for _, t := range r.targets {
		byProcess := map[int][]proc.Socket{}
		for _, socket := range t.before.live {
			byProcess[socket.PID] = append(byProcess[socket.PID], socket)
		}
		for pid, sockets := range byProcess {
			if err := t.resetSockets(pid, sockets); err != nil && !errors.Is(err, borrow.ErrGone) {
				r.note(fmt.Errorf("cannot reset a connection of %s: %w", t.name, err))
			}
		}
	}
	r.countRemaining(ctx)
	return nil
}

func (t *target) resetSockets(pid int, sockets []proc.Socket) error {
	lender, err := borrow.From(t.started.Keeper, pid)
	if err != nil {
		return err
	}
	defer lender.Close()
	for _, socket := range sockets {
		fd, err := lender.Socket(socket.FD, uint64(socket.ID))
		if err == nil {
			err = disconnect(fd)
		}
		switch {
		case err == nil:
			t.hit(socket.ID)
		case !errors.Is(err, borrow.ErrGone):
			return err
		}
	}
	return nil
}
