package faulter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// checkTimeout bounds each check that goes over the network.
const checkTimeout = 10 * time.Second

var defaultPorts = map[string]string{
	"amqp": "5672", "amqps": "5671", "rabbitmq-stream": "5552",
	"redis": "6379", "rediss": "6379", "valkey": "6379", "valkeys": "6379", "memcached": "11211",
	"mqtt": "1883", "mqtts": "8883", "nats": "4222", "stomp": "61613",
	"kafka": "9092", "pulsar": "6650", "pulsar+ssl": "6651",
	"http": "80", "https": "443", "ws": "80", "wss": "443",
	"postgres": "5432", "postgresql": "5432", "mysql": "3306", "mariadb": "3306",
	"mongodb": "27017", "sqlserver": "1433", "bolt": "7687", "ldap": "389", "ldaps": "636",
}

// upstreamOf gives the HOST:PORT of a broker's URL. Its errors never quote the
// URL, which may hold a password.
func upstreamOf(broker string) (string, error) {
	u, err := url.Parse(broker)
	if err != nil || u.Hostname() == "" {
		return "", errors.New("the broker's URL names no single host: write it as scheme://host:port, with any password percent-encoded")
	}
	port := cmp.Or(u.Port(), defaultPorts[u.Scheme])
	if port == "" {
		return "", fmt.Errorf("%s:// has no well-known port: add one to the broker's URL", u.Scheme)
	}
	return net.JoinHostPort(u.Hostname(), port), nil
}

// upstreamWatch notices that the broker behind the proxies has gone. No client
// can be connected then, and a failure would blame it.
type upstreamWatch struct {
	// overdueCycle spares the broker a dial for each of a cycle's overdue clients.
	overdueCycle int
	// downSince is when a fault that hit nobody first found it gone, or 0.
	downSince float64
}

// watchUpstream dials the broker where an event hints at its absence. An overdue
// client has had its time. A fault that hit nobody starts that time, as a command may be restarting the broker.
func (s *stage) watchUpstream(e event.Event) {
	if s.life == nil || !s.Plan.Faults.Proxied() || len(s.clients) == 0 {
		return
	}
	w, patience := &s.upstream, 0.0
	switch data := e.Data.(type) {
	case *event.Overdue:
		if data.Cycle == w.overdueCycle {
			return
		}
		w.overdueCycle = data.Cycle
	case *event.Close:
		if slices.ContainsFunc(data.Hits, func(h event.Hit) bool { return h.Connections > 0 }) {
			w.downSince = 0
			return
		}
		patience = s.Plan.Limits.StallSeconds
	}
	err := brokerAnswers(s.life, s.Plan.Broker)
	if err == nil {
		w.downSince = 0
		return
	}
	if w.downSince = cmp.Or(w.downSince, e.Elapsed); e.Elapsed-w.downSince >= patience {
		s.Publish("upstream", &event.Problem{Message: "no client can reconnect, because " + err.Error()})
	}
}

func brokerAnswers(ctx context.Context, broker string) error {
	upstream, err := upstreamOf(broker)
	if err != nil {
		return err
	}
	conn, err := (&net.Dialer{Timeout: checkTimeout}).DialContext(ctx, "tcp", upstream)
	if err != nil {
		return fmt.Errorf("the broker at %s does not answer (%w): start it, or correct --broker", upstream, err)
	}
	return conn.Close()
}
