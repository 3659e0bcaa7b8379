package faulter

import (
	"context"
	"fmt"

	"github.com/soakctl/soakctl/bus/event"
)

// fault is one way of breaking connections.
type fault struct {
	kind event.FaultKind
	// available says why the fault cannot work for a host's clients, before any of them starts.
	available func(ctx context.Context, plan *event.Plan, clients []event.Client) error
	// reaches, if set, says why the fault cannot touch a client that has started.
	reaches func(*event.Started) error
	// strike does the fault and returns once it has lifted. A refusal is noted
	// in the round; an error means that the run cannot go on.
	strike func(context.Context, *round) error
}

var faults = []fault{
	resetFault,
	closeFault,
	outageFault,
	handshakeFault,
	stallFault,
	blackholeFault,
	socketFault,
	managementFault,
	commandFault,
}

func find(kind event.FaultKind) (fault, error) {
	for _, f := range faults {
		if f.kind == kind {
			return f, nil
		}
	}
	return fault{}, fmt.Errorf("there is no fault called %q: the faults are %v", kind, event.FaultKinds)
}
