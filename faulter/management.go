package faulter

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/rabbit"
)

// managementFault has RabbitMQ close the connections, with AMQP's own goodbye.
var managementFault = fault{kind: event.FaultManagement, available: managementAvailable, strike: strikeManagement}

// managementTimeout bounds one fault's calls together, however many connections there are.
const managementTimeout = 20 * time.Second

func managementAvailable(ctx context.Context, plan *event.Plan, clients []event.Client) error {
	if plan.Management == "" {
		return errors.New("it needs the URL of RabbitMQ's management API: give --management")
	}
	api := newBroker(plan).api
	defer api.Hangup()
	if _, err := api.Connections(ctx); err != nil {
		return err
	}
	// A client with a URL of its own does not care whether the plan's broker exists.
	if plan.Broker != "" && slices.ContainsFunc(clients, usesBroker) {
		return brokerAnswers(ctx, plan.Broker)
	}
	return nil
}

func usesBroker(c event.Client) bool {
	words := slices.AppendSeq(slices.AppendSeq(slices.Clone(c.Command), maps.Values(c.Env)), maps.Values(c.Activity))
	return c.Activity != nil && c.Activity["url"] == "" || strings.Contains(strings.Join(words, " "), "${broker}")
}

func strikeManagement(ctx context.Context, r *round) error {
	calls, cancel := context.WithTimeout(ctx, managementTimeout)
	defer cancel()
	found, err := r.survey(calls)
	r.begin()
	if err != nil {
		r.note(err)
		return nil
	}
	// The survey may have waited, and its look is the one that the entries are tied to.
	for i, t := range r.targets {
		t.before = found.views[i]
	}

	closedUntied := false
	for i, err := range closeAll(calls, r.broker.api, found.closable) {
		switch e := found.closable[i]; {
		case err == nil:
			r.broker.closed[e.Name] = e.socket
			if e.client == untied {
				closedUntied = true
			} else {
				r.targets[e.client].hit(e.socket)
			}
		case !errors.Is(err, rabbit.ErrGone):
			r.note(err)
		}
	}
	r.countRemaining(ctx)

	r.record.Spared, r.record.Unmatched = found.spared, len(found.unmatched) > 0
	if r.record.Unmatched && closedUntied {
		r.hitVanished(ctx, func(t *target) bool { return slices.Contains(found.unmatched, t.name) })
	}
	if r.record.Unmatched {
		r.notice("unmatched", "the sockets of %s cannot be matched to the broker's list of connections, as happens behind a port mapping, "+
			"so every connection to the broker is closed, other programs' too", strings.Join(found.unmatched, ", "))
	}
	if found.spared > 0 {
		r.notice("spared", "other programs' connections to the broker are left alone (%d now); `scope: all` closes them too", found.spared)
	}
	return nil
}

// closeAll gives each entry's outcome.
func closeAll(ctx context.Context, api *rabbit.API, entries []entry) []error {
	outcomes := make([]error, len(entries))
	var calls errgroup.Group
	calls.SetLimit(rabbit.Parallel)
	for i, e := range entries {
		calls.Go(func() error {
			outcomes[i] = api.Close(ctx, e.Connection)
			return nil
		})
	}
	_ = calls.Wait()
	return outcomes
}
