// Package broker is what the drivers of message brokers share: one connection
// that is kept up through every fault, a publish in each cycle, and the account
// of what came back. It reads and writes no events.
package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/param"
	"github.com/soakctl/soakctl/launcher/load/workload"
)

// Params are the parameters of every broker's driver.
var Params = []param.Spec{
	{Name: "body", Default: "message {cycle}", Help: "the message"},
	{Name: "size", Default: "0", Kind: param.Between(0, 1<<26), Help: "pad the message with spaces to this many bytes"},
	{Name: "timeout", Default: "5s", Kind: param.Limit, Help: "how long the broker gets to confirm a message"},
	{Name: "outage", Default: "60s", Kind: param.Limit, Help: "how long an op waits for a new connection before it fails"},
}

// Fields are those of a broker's ops.
var Fields = []string{"body"}

// ErrRefused is wrapped by a Conn whose broker answered a message with a refusal.
var ErrRefused = errors.New("the broker refused the message")

// Conn is one connection, which is already consuming.
type Conn interface {
	// Publish returns once the broker has confirmed the message, or the connection is lost.
	// The stamp must come back with the delivery.
	Publish(stamp string, body []byte) error
	// Lost is closed once the connection is of no more use. Closing its Wire must bring that about.
	Lost() <-chan struct{}
	// Goodbye ends the connection in good order, when the activity ends.
	Goodbye()
}

// Connect makes a connection over wire, which calls deliver with the stamp of each message that arrives.
type Connect func(wire *Wire, deliver func(stamp string)) (Conn, error)

// How long the first connection is tried for. A soak may start its client a moment before its proxy.
const (
	firstConnection       = 3 * time.Second
	firstConnectionSoaked = 15 * time.Second
)

// drainLimit is how long the end of an activity waits for a further delivery.
const drainLimit = time.Second

type client struct {
	setup           *load.Setup
	ops             load.Ops[workload.Template]
	size            int
	timeout, outage time.Duration
	// sender begins the stamps of this activity's own messages.
	sender string
	link   link
	ledger *ledger
}

// NewClient returns the client of a driver that connects with connect.
func NewClient(s *load.Setup, connect Connect) (load.Client, error) {
	if !s.Params.Has("url") {
		return nil, errors.New("the broker is not named: add url=")
	}
	ops, err := load.Compile(s, func(op load.Op) (*workload.Template, error) {
		body, err := op.Template("body")
		return &body, err
	})
	if err != nil {
		return nil, err
	}
	c := &client{
		setup: s, ops: ops, size: int(s.Params.Count("size")),
		timeout: s.Params.Duration("timeout"), outage: s.Params.Duration("outage"),
		sender: UniqueName() + "/", ledger: newLedger(s.Meter),
	}
	c.link.connect = func(wire *Wire) (Conn, error) { return connect(wire, c.deliver) }
	c.link.recovered = s.Meter.Recovered
	return c, nil
}

// UniqueName returns a name for a queue or subject that no other activity has.
func UniqueName() string { return "soak-load." + strings.ToLower(rand.Text()[:12]) }

func (c *client) Open(ctx context.Context) error {
	if c.setup.Soaked {
		return c.link.open(ctx, firstConnectionSoaked)
	}
	return c.link.open(ctx, firstConnection)
}

// Close lets the messages in flight arrive, so that the last count of lost ones is exact.
func (c *client) Close() {
	left, progress := c.ledger.outstanding(), time.Now()
	for began := progress; left > 0 && time.Since(progress) < drainLimit && time.Since(began) < 4*drainLimit; {
		time.Sleep(time.Millisecond)
		if now := c.ledger.outstanding(); now < left {
			left, progress = now, time.Now()
		}
	}
	c.link.close()
	c.ledger.close()
}

// deliver counts every message, and accounts for our own by their stamp: sender/number/time.
func (c *client) deliver(stamp string) {
	c.setup.Meter.Delivered()
	rest, ours := strings.CutPrefix(stamp, c.sender)
	number, at, _ := strings.Cut(rest, "/")
	n, numberErr := strconv.ParseUint(number, 10, 64)
	sent, sentErr := strconv.ParseInt(at, 10, 64)
	if ours && numberErr == nil && sentErr == nil && c.ledger.deliver(n) {
		c.setup.Meter.EndToEnd(load.Clock() - time.Duration(sent))
	}
}

func (c *client) Action(int) load.Action { return &publisher{client: c} }

// publisher is one slot's action, with the buffer that it uses again in each cycle.
type publisher struct {
	*client
	body []byte
}

func (p *publisher) Do(ctx context.Context, cycle int64) error {
	s, err := p.link.get(ctx, p.outage)
	if err != nil {
		return load.Unanswered(err)
	}
	p.body = p.ops.At(cycle).Append(p.body[:0], cycle)
	for len(p.body) < p.size {
		p.body = append(p.body, ' ')
	}

	// A connection that confirms nothing is given up. That also ends a write which is stuck on it.
	limit, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	defer context.AfterFunc(limit, s.wire.close)()
	n := p.ledger.issue()
	err = s.Publish(fmt.Sprintf("%s%d/%d", p.sender, n, int64(load.Clock())), p.body)
	switch {
	case err == nil:
		p.ledger.confirm(n)
		return nil
	case errors.Is(err, ErrRefused):
		return err
	case limit.Err() != nil:
		err = fmt.Errorf("no confirmation within %s", p.timeout)
	}
	s.wire.close()
	<-s.Lost() // or the next cycle would fail on this connection too
	return load.Interrupted(fmt.Errorf("the connection was lost: %w", err))
}
