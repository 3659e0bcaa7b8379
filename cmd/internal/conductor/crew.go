package conductor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
)

const (
	// maxRestarts is how often a stage may die without a healthy stretch in between.
	maxRestarts    = 5
	healthyStretch = 5 * time.Minute
	restartPause   = 200 * time.Millisecond
	longestHang    = 5 * time.Second
)

// crew keeps this host's stages running.
type crew struct {
	kicks map[event.Stage]chan string
	// over has a channel for each stage, closed when it will not be started again.
	over    map[event.Stage]chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup
}

// startCrew starts the programs. It calls fail when one of them cannot be kept running.
func startCrew(ctx context.Context, programs map[event.Stage]string, handoff bus.Handoff, member *bus.Member, fail func(error)) *crew {
	ctx, stop := context.WithCancel(ctx)
	c := &crew{kicks: map[event.Stage]chan string{}, over: map[event.Stage]chan struct{}{}, stop: stop}
	for stage, path := range programs {
		kick, over, handoff := make(chan string), make(chan struct{}), handoff
		c.kicks[stage], c.over[stage] = kick, over
		if stage == event.Judge || stage == event.Reporter {
			handoff.Plan = nil
		}
		c.running.Go(func() {
			err := supervise(ctx, stage, path, handoff, member, kick)
			close(over)
			if err != nil && ctx.Err() == nil {
				fail(err)
			}
		})
	}
	return c
}

func supervise(ctx context.Context, stage event.Stage, path string, handoff bus.Handoff, member *bus.Member, kick <-chan string) error {
	for deaths := 1; ; deaths++ {
		born := time.Now()
		handoff.Access = member.Access()
		reason, err := runStage(ctx, path, handoff, hangLimit(stage, handoff.Plan), kick)
		if err != nil || ctx.Err() != nil {
			return err
		}
		if time.Since(born) > healthyStretch {
			deaths = 1
		}
		if deaths > maxRestarts {
			return fmt.Errorf("%s keeps dying, and was restarted %d times; the last time, %s", bus.Program(stage), maxRestarts, reason)
		}
		// The event comes first, so that the new process finds it in its history.
		if _, err := member.Publish(ctx, "", &event.Restart{Stage: stage, Reason: reason}); err != nil {
			return err
		}
		// Whatever kills it again and again, such as a port that is taken, gets time to pass.
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Duration(deaths-1) * restartPause):
		}
	}
}

// hangLimit is how long a stage may give no sign of life. The clients stand still
// behind a hung faulter's proxies, so it is replaced before that could fail them.
func hangLimit(stage event.Stage, plan *event.Plan) time.Duration {
	if stage == event.Faulter && plan.Faults.Proxied() {
		return min(max(event.Duration(plan.Limits.StallSeconds)/2, 3*bus.Pulse), longestHang)
	}
	return longestHang
}

// restart replaces a stage that runs but does not do its work.
func (c *crew) restart(stage event.Stage, reason string) {
	select {
	case c.kicks[stage] <- reason:
	default: // It is being replaced already.
	}
}

func (c *crew) gaveUp(stage event.Stage) bool {
	select {
	case <-c.over[stage]:
		return true
	default:
		return false
	}
}

// dismiss ends the stages and waits for them.
func (c *crew) dismiss() {
	c.stop()
	c.running.Wait()
}
