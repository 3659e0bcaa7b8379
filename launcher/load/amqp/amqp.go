// Package amqp is the driver that publishes to a RabbitMQ queue with confirms
// and consumes it, on amqp091-go. It reads and writes no events.
package amqp

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/broker"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// Driver is the amqp activity type.
var Driver = load.Driver{
	Name:    "amqp",
	Summary: "publishes to a RabbitMQ queue with confirms, and consumes it",
	Params: append([]param.Spec{
		{Name: "queue", Help: "a durable queue to use and keep; by default one of its own, deleted at the end"},
		{Name: "persistent", Default: "false", Kind: param.Bool, Help: "have the broker write each message to disk"},
		{Name: "prefetch", Default: "256", Kind: param.Between(1, 65535), Help: "deliveries that may await their acknowledgement"},
	}, broker.Params...),
	Fields:   broker.Fields,
	Schemes:  []string{"amqp", "amqps"},
	Consumes: load.Deliveries,
	New:      newClient,
}

const (
	// The library gives a silent connection up after one and a half heartbeats.
	heartbeat = 3 * time.Second
	// abandoned is how long the broker keeps the queue of a load that was killed.
	abandoned = 10 * time.Minute
)

type settings struct {
	url, queue string
	ownQueue   bool
	prefetch   int
	mode       uint8
}

func newClient(s *load.Setup) (load.Client, error) {
	set := &settings{
		url:      s.Params.String("url"),
		queue:    cmp.Or(s.Params.String("queue"), broker.UniqueName()),
		ownQueue: s.Params.String("queue") == "",
		prefetch: int(s.Params.Count("prefetch")),
		mode:     amqp091.Transient,
	}
	if s.Params.Bool("persistent") {
		set.mode = amqp091.Persistent
	}
	if _, err := amqp091.ParseURI(set.url); err != nil && set.url != "" {
		return nil, errors.New("parameter url: write it as amqp://user:password@host:port/vhost, with special characters percent-encoded")
	}
	return broker.NewClient(s, set.connect)
}

// conn publishes and consumes on one channel, so that whatever ends either ends both.
type conn struct {
	*settings
	connection *amqp091.Connection
	channel    *amqp091.Channel
	lost       chan struct{}
}

func (s *settings) connect(wire *broker.Wire, deliver func(string)) (broker.Conn, error) {
	properties := amqp091.NewConnectionProperties()
	properties.SetClientConnectionName("soak-load")
	connection, err := amqp091.DialConfig(s.url, amqp091.Config{Dial: wire.Dial, Heartbeat: heartbeat, Properties: properties})
	if err != nil {
		return nil, err
	}
	c := &conn{settings: s, connection: connection, lost: make(chan struct{})}
	deliveries, err := c.subscribe()
	if err != nil {
		return nil, fmt.Errorf("queue %s: %w", s.queue, err)
	}
	go func() {
		defer close(c.lost)
		for d := range deliveries {
			deliver(d.MessageId)
			_ = d.Ack(false) // if it fails, the connection is gone and the message comes again
		}
	}()
	return c, nil
}

func (c *conn) subscribe() (_ <-chan amqp091.Delivery, err error) {
	if c.channel, err = c.connection.Channel(); err != nil {
		return nil, err
	}
	var arguments amqp091.Table
	if c.ownQueue {
		arguments = amqp091.Table{amqp091.QueueTTLArg: abandoned.Milliseconds()}
	}
	// The queue outlives the connection, so that a fault of the connection loses no message.
	_, err = c.channel.QueueDeclare(c.queue, true, false, false, false, arguments)
	if refusal, ok := errors.AsType[*amqp091.Error](err); ok && refusal.Code == amqp091.PreconditionFailed {
		// The user's queue exists with settings of its own, and the refusal has closed the channel.
		c.channel, err = c.connection.Channel()
	}
	if err != nil {
		return nil, err
	}
	if err := c.channel.Confirm(false); err != nil {
		return nil, err
	}
	if err := c.channel.Qos(c.prefetch, 0, false); err != nil {
		return nil, err
	}
	return c.channel.Consume(c.queue, "", false, false, false, false, nil)
}

func (c *conn) Publish(stamp string, body []byte) error {
	confirmation, err := c.channel.PublishWithDeferredConfirm("", c.queue, false, false,
		amqp091.Publishing{MessageId: stamp, DeliveryMode: c.mode, Body: body})
	switch {
	case err != nil:
		return err
	case confirmation.Wait():
		return nil
	case c.channel.IsClosed():
		return amqp091.ErrClosed
	}
	return broker.ErrRefused
}

func (c *conn) Lost() <-chan struct{} { return c.lost }

// Goodbye ignores errors: the queue expires by itself, and the link closes the socket.
func (c *conn) Goodbye() {
	if c.ownQueue {
		_, _ = c.channel.QueueDelete(c.queue, false, false, false)
	}
	_ = c.connection.Close()
	<-c.lost
}
