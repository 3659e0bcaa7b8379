// Package nats is the driver that publishes to a NATS subject and consumes it,
// on nats.go. It reads and writes no events.
package nats

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	natsgo "github.com/nats-io/nats.go"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/broker"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// Driver is the nats activity type.
var Driver = load.Driver{
	Name:    "nats",
	Summary: "publishes to a NATS subject and consumes it",
	Params: append([]param.Spec{
		{Name: "subject", Kind: checkSubject, Help: "the subject; by default one of its own"},
	}, broker.Params...),
	Fields:   broker.Fields,
	Schemes:  []string{"nats", "tls"},
	Consumes: load.Deliveries,
	New:      newClient,
}

const (
	stampHeader = "Soak-Stamp"
	// A connection is given up when it leaves missedPings pings unanswered.
	pingInterval = time.Second
	missedPings  = 3
	// inboxSize is far above what can be in flight, as each publisher waits for the server.
	inboxSize = 2 * param.MaxThreads
)

func checkSubject(subject string) error {
	if strings.ContainsAny(subject, "*> \t\r\n") || strings.Contains("."+subject+".", "..") {
		return fmt.Errorf("%q cannot be published to: use words with dots between them, and no wildcard", subject)
	}
	return nil
}

func newClient(s *load.Setup) (load.Client, error) {
	url, subject := s.Params.String("url"), cmp.Or(s.Params.String("subject"), broker.UniqueName())
	if strings.Contains(url, ",") {
		return nil, errors.New("parameter url: name one server, and write any comma in its password as %2C")
	}
	// The inbox outlives each connection, so that what one received is counted even as it dies.
	inbox := make(chan *natsgo.Msg, inboxSize)
	return broker.NewClient(s, func(wire *broker.Wire, deliver func(string)) (broker.Conn, error) {
		c := &conn{subject: subject, lost: make(chan struct{})}
		if err := c.open(url, wire, inbox); err != nil {
			return nil, err
		}
		c.consuming.Go(func() { c.consume(inbox, deliver) })
		return c, nil
	})
}

type conn struct {
	nc        *natsgo.Conn
	subject   string
	lost      chan struct{}
	consuming sync.WaitGroup
}

func (c *conn) open(url string, wire *broker.Wire, inbox chan *natsgo.Msg) (err error) {
	// The link reconnects, not the library, which would buffer publishes and dial the servers that it discovers.
	c.nc, err = natsgo.Connect(url,
		natsgo.Name("soak-load"), natsgo.NoReconnect(), natsgo.SetCustomDialer(wire), natsgo.SkipHostLookup(),
		natsgo.PingInterval(pingInterval), natsgo.MaxPingsOutstanding(missedPings),
		natsgo.ClosedHandler(func(*natsgo.Conn) { close(c.lost) }),
		natsgo.ErrorHandler(func(*natsgo.Conn, *natsgo.Subscription, error) {}), // confirm reads LastError
	)
	if err != nil {
		return err
	}
	if _, err = c.nc.ChanSubscribe(c.subject, inbox); err == nil {
		err = c.confirm()
	}
	if err != nil {
		c.nc.Close()
	}
	return err
}

func (c *conn) consume(inbox <-chan *natsgo.Msg, deliver func(string)) {
	for {
		select {
		case msg := <-inbox:
			deliver(msg.Header.Get(stampHeader))
		case <-c.lost:
			return
		}
	}
}

func (c *conn) Publish(stamp string, body []byte) error {
	err := c.nc.PublishMsg(&natsgo.Msg{Subject: c.subject, Header: natsgo.Header{stampHeader: {stamp}}, Data: body})
	if err == nil {
		err = c.confirm()
	}
	if errors.Is(err, natsgo.ErrMaxPayload) || errors.Is(err, natsgo.ErrPermissionViolation) || errors.Is(err, natsgo.ErrHeadersNotSupported) {
		return fmt.Errorf("%w: %w", broker.ErrRefused, err)
	}
	return err
}

// confirm makes a round trip, after which the server has taken or refused all that was sent.
// The time limit is the caller's, who closes the wire.
func (c *conn) confirm() error {
	if err := c.nc.FlushTimeout(24 * time.Hour); err != nil {
		return err
	}
	if err := c.nc.LastError(); errors.Is(err, natsgo.ErrPermissionViolation) {
		return err
	}
	return nil
}

func (c *conn) Lost() <-chan struct{} { return c.lost }

func (c *conn) Goodbye() {
	c.nc.Close()
	c.consuming.Wait()
}
