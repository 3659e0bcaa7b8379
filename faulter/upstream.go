package faulter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"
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
