package conductor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
)

const (
	// renewal is how often the conductor repeats an agent's invitation.
	renewal = time.Second
	// agentSilence is how long an agent may leave them unanswered. It outlasts a
	// client's move to another server of the cluster.
	agentSilence = 20 * time.Second
)

// invite brings in the plan's agents, and keeps in touch with them while background lasts.
func (w *walker) invite(ctx, background context.Context, conn *bus.Conn) error {
	for _, host := range w.plan.Hosts() {
		if host == "" {
			continue
		}
		asking, cancel := context.WithTimeout(ctx, agentSilence)
		err := conn.Invite(asking, host, w.invitation(w.plan.Public()))
		cancel()
		if errors.Is(err, bus.ErrNoAgent) {
			return fmt.Errorf("no agent called %s is on the bus: start it there with `soakctl agent --bus URL --name %s -f FILE`", host, host)
		}
		if err != nil {
			return fmt.Errorf("the agent %s cannot take part: %w", host, err)
		}
		w.hosts = append(w.hosts, host)
		go func() {
			if reason := w.keepInTouch(background, conn, host); background.Err() == nil {
				if _, err := w.member.Publish(background, host, &event.Lost{Host: host, Reason: reason}); err != nil {
					w.fail(err)
				}
			}
		}()
	}
	return nil
}

func (w *walker) invitation(plan *event.Plan) bus.Invitation {
	return bus.Invitation{Run: w.member.Run, Build: bus.Build(), Elapsed: w.member.Clock.Elapsed(), Plan: plan}
}

// keepInTouch returns when the agent is lost, and says how.
func (w *walker) keepInTouch(ctx context.Context, conn *bus.Conn, host string) (reason string) {
	tick := time.NewTicker(renewal)
	defer tick.Stop()
	for silence := time.Duration(0); silence < agentSilence && ctx.Err() == nil; {
		asked := time.Now()
		asking, cancel := context.WithTimeout(ctx, 2*renewal)
		err := conn.Invite(asking, host, w.invitation(nil))
		cancel()
		if refusal, refused := errors.AsType[bus.Refusal](err); refused {
			return refusal.Error()
		}
		<-tick.C
		// A pause of soakctl itself is not the agent's silence.
		if silence += min(time.Since(asked), 3*renewal); err == nil {
			silence = 0
		}
	}
	return fmt.Sprintf("it did not answer for %s", agentSilence)
}
