package faulter

import (
	"context"

	"github.com/soakctl/soakctl/bus/event"
)

// CheckBroker says why the plan's broker cannot be reached, or is nil. Check
// asks this only for the faults that depend on it.
func CheckBroker(ctx context.Context, plan *event.Plan) error {
	return brokerAnswers(ctx, plan.Broker)
}
