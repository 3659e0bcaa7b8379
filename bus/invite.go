package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/soakctl/soakctl/bus/event"
)

// Invitation asks an agent to take part in a run. The conductor repeats it for
// as long as the run lasts, which tells each side that the other is still there.
type Invitation struct {
	Run     string  `json:"run"`
	Build   string  `json:"build"`
	Elapsed float64 `json:"elapsed"`
	// Plan is the public plan. Only the first invitation has it.
	Plan *event.Plan `json:"plan,omitempty"`
}

// Refusal is an agent's reason for not taking part.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrNoAgent says that no agent of the name is connected.
var ErrNoAgent = errors.New("no such agent is on the bus")

func agentSubject(host string) string { return "soak-agent." + host }

// Invite sends an invitation and waits for the agent's yes. Its no is a Refusal.
func (c *Conn) Invite(ctx context.Context, host string, invitation Invitation) error {
	body, err := json.Marshal(invitation)
	if err != nil {
		return err
	}
	reply, err := c.nats.RequestWithContext(ctx, agentSubject(host), body)
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return ErrNoAgent
	case err != nil:
		return err
	case len(reply.Data) > 0:
		return Refusal(reply.Data)
	}
	return nil
}

// Accept answers the invitations to a host, one at a time, until the connection closes.
func (c *Conn) Accept(ctx context.Context, host string, consider func(Invitation) error) error {
	// Two agents of one name would both start the clients.
	if err := c.Invite(ctx, host, Invitation{}); !errors.Is(err, ErrNoAgent) && ctx.Err() == nil {
		return fmt.Errorf("an agent called %s is already on this bus", host)
	}
	_, err := c.nats.Subscribe(agentSubject(host), func(message *nats.Msg) {
		var invitation Invitation
		err := json.Unmarshal(message.Data, &invitation)
		if err == nil {
			err = consider(invitation)
		}
		var refusal []byte
		if err != nil {
			refusal = []byte(err.Error())
		}
		// The conductor asks again if the answer is lost.
		_ = message.Respond(refusal)
	})
	if err != nil {
		return err
	}
	return c.nats.Flush()
}
