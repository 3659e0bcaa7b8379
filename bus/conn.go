// Package bus connects a run's programs through one JetStream stream, and holds
// the loop that every stage runs. It carries every event and interprets only
// commands, their answers and abort.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/soakctl/soakctl/bus/event"
)

// Access is how to reach a NATS server.
type Access struct {
	// URL may list several servers, separated by commas.
	URL      string `json:"url"`
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	Token    string `json:"token,omitempty"`
	// Creds, NKey, CA, Cert and Key are paths.
	Creds string `json:"creds,omitempty"`
	NKey  string `json:"nkey,omitempty"`
	CA    string `json:"ca,omitempty"`
	Cert  string `json:"cert,omitempty"`
	Key   string `json:"key,omitempty"`
	// Embedded says that the server lives and dies with the run, so that a lost
	// connection is final.
	Embedded bool `json:"embedded,omitempty"`
	// Inbox is the prefix of reply subjects, where the default one is shared with subscribers.
	Inbox string `json:"inbox,omitempty"`
}

// Secrets lists the parts of the access that must never be shown.
func (a Access) Secrets() []string {
	return append(event.SecretsIn(strings.Split(a.URL, ",")...), a.Password, a.Token)
}

const (
	// Patience is how long an outside bus may be away, as in a change of leader.
	Patience = time.Minute
	// attempt bounds one request, so that one lost with its server is soon tried again.
	attempt = 3 * time.Second
)

// Conn is a connection to a bus.
type Conn struct {
	nats   *nats.Conn
	js     jetstream.JetStream
	access Access
	closed chan struct{}
}

// Connect reaches the bus. The name shows in the server's list of connections.
func Connect(access Access, name string) (*Conn, error) {
	options, err := access.options()
	if err != nil {
		return nil, err
	}
	closed := make(chan struct{})
	nc, err := nats.Connect(access.URL, append(options, nats.Name(name), nats.ClosedHandler(func(*nats.Conn) { close(closed) }))...)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the bus: %w", err)
	}
	js, err := jetstream.New(nc, jetstream.WithDefaultTimeout(attempt))
	if err != nil {
		nc.Close()
		return nil, err
	}
	return &Conn{nats: nc, js: js, access: access, closed: closed}, nil
}

func (a Access) options() ([]nats.Option, error) {
	options := []nats.Option{
		nats.UserInfo(a.User, a.Password), nats.Token(a.Token), nats.Timeout(10 * time.Second),
		// Failures surface in the calls that they affect. The default handler prints them as well.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}
	if a.Embedded {
		options = append(options, nats.NoReconnect())
	} else {
		options = append(options, nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond),
			nats.PingInterval(2*time.Second), nats.MaxPingsOutstanding(3), nats.ReconnectBufSize(-1))
	}
	if a.Inbox != "" {
		options = append(options, nats.CustomInboxPrefix(a.Inbox))
	}
	if a.Creds != "" {
		options = append(options, nats.UserCredentials(a.Creds))
	}
	if a.CA != "" {
		options = append(options, nats.RootCAs(a.CA))
	}
	if a.Cert != "" || a.Key != "" {
		options = append(options, nats.ClientCert(a.Cert, a.Key))
	}
	if a.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(a.NKey)
		if err != nil {
			return nil, fmt.Errorf("cannot use the bus's NKey seed: %w", err)
		}
		options = append(options, option)
	}
	return options, nil
}

// Close ends the connection.
func (c *Conn) Close() { c.nats.Close() }

// Closed ends when the connection does for good, as when the server revokes its credentials.
func (c *Conn) Closed() <-chan struct{} { return c.closed }

// OnChange has a function told each time the connection to an outside bus is lost or is back.
func (c *Conn) OnChange(tell func(connected bool)) {
	c.nats.SetDisconnectErrHandler(func(nc *nats.Conn, _ error) {
		if !nc.IsClosed() {
			tell(false)
		}
	})
	c.nats.SetReconnectHandler(func(*nats.Conn) {
		// Only then does the server know the subscriptions again.
		if c.nats.Flush() == nil {
			tell(true)
		}
	})
}

// Loss says why the connection was closed.
func (c *Conn) Loss() error {
	return fmt.Errorf("%w: %w", ErrLost, cmp.Or(c.nats.LastError(), nats.ErrConnectionClosed))
}

// Access is what the connection was made with, and the servers that it has
// learnt of since: the one that was named may be gone by now.
func (c *Conn) Access() Access {
	access := c.access
	first, _, _ := strings.Cut(access.URL, ",")
	named, err := url.Parse(strings.TrimSpace(first))
	for _, server := range c.nats.DiscoveredServers() {
		if learnt, bad := url.Parse(server); bad == nil && err == nil {
			learnt.User = named.User
			server = learnt.String()
		}
		access.URL += "," + server
	}
	return access
}

// retry repeats a request until it succeeds, fails for good, or patience runs out.
func (c *Conn) retry(ctx context.Context, request func(context.Context) error) error {
	giveUp := time.Now().Add(Patience)
	for {
		bounded, cancel := context.WithTimeout(ctx, attempt)
		err := request(bounded)
		cancel()
		// The server refuses a subject apart from the request, which only times out.
		if denied := c.nats.LastError(); err != nil && errors.Is(denied, nats.ErrPermissionViolation) {
			return denied
		}
		switch late := time.Now().After(giveUp); {
		case err != nil && late && !c.nats.IsConnected():
			return fmt.Errorf("%w: none of its servers could be reached for %s", ErrLost, Patience)
		case err == nil || late || c.final(err):
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
