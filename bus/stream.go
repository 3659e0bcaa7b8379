package bus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/soakctl/soakctl/bus/event"
)

// StreamName is the name of a run's stream.
func StreamName(run string) string { return "SOAK_" + run }

// Subject is where a run's events of one type are published. The type ">" stands for all.
func Subject(run string, t event.Type) string { return "soak." + run + "." + string(t) }

// CreateStream makes the run's stream, with three copies where a cluster can hold them.
func (c *Conn) CreateStream(ctx context.Context, run string) error {
	config := jetstream.StreamConfig{
		Name:        StreamName(run),
		Description: "The events of one soakctl run",
		Subjects:    []string{Subject(run, ">")},
		Storage:     jetstream.FileStorage,
		Duplicates:  2 * Patience,
		DenyDelete:  true,
		DenyPurge:   true,
		Replicas:    1,
	}
	if c.nats.ConnectedClusterName() != "" {
		config.Replicas = 3
	}
	err := c.retry(ctx, func(ctx context.Context) error {
		_, err := c.js.CreateStream(ctx, config)
		if errors.Is(err, nats.ErrNoResponders) {
			return jetstream.ErrJetStreamNotEnabled
		}
		// Only the server knows how many copies it can place.
		if refusal := apiError(err); refusal != nil && config.Replicas > 1 && (refusal.ErrorCode == noSuitablePeers || refusal.ErrorCode == notClustered) {
			config.Replicas--
			return nats.ErrTimeout
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot create the run's stream on the bus: %w", err)
	}
	return nil
}

// DeleteStream removes the run's stream.
func (c *Conn) DeleteStream(ctx context.Context, run string) error {
	return c.retry(ctx, func(ctx context.Context) error {
		if err := c.js.DeleteStream(ctx, StreamName(run)); !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		return nil
	})
}

// lastSeq is the sequence number of the latest event.
func (c *Conn) lastSeq(ctx context.Context, run string) (seq uint64, err error) {
	err = c.retry(ctx, func(ctx context.Context) error {
		stream, err := c.js.Stream(ctx, StreamName(run))
		if err == nil {
			seq = stream.CachedInfo().State.LastSeq
		}
		return err
	})
	return seq, err
}

// The server's codes for a stream that cannot be placed, and for a cluster between leaders.
const (
	noSuitablePeers     jetstream.ErrorCode = 10005
	notClustered        jetstream.ErrorCode = 10074
	clusterNotAvailable jetstream.ErrorCode = 10008
)

// final reports whether trying again cannot help.
func (c *Conn) final(err error) bool {
	if refusal := apiError(err); refusal != nil {
		passing := refusal.ErrorCode == clusterNotAvailable || refusal.Code == http.StatusInternalServerError ||
			refusal.Code == http.StatusConflict
		return c.access.Embedded || !passing
	}
	if c.access.Embedded && !errors.Is(err, context.DeadlineExceeded) {
		return true
	}
	return c.nats.IsClosed() || errors.Is(err, nats.ErrMaxPayload)
}

func apiError(err error) *jetstream.APIError {
	refusal, _ := errors.AsType[*jetstream.APIError](err)
	return refusal
}

// subscribe opens the stream at a sequence number.
func (c *Conn) subscribe(ctx context.Context, run string, from uint64) (messages jetstream.MessagesContext, err error) {
	err = c.retry(ctx, func(ctx context.Context) error {
		consumer, err := c.js.OrderedConsumer(ctx, StreamName(run), jetstream.OrderedConsumerConfig{
			DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
			OptStartSeq:       from,
			InactiveThreshold: Patience,
			// Follow starts again by itself, and knows when to give up.
			MaxResetAttempts: 1,
		})
		if err != nil {
			return err
		}
		messages, err = consumer.Messages(jetstream.PullMaxMessages(64), jetstream.PullHeartbeat(2*time.Second))
		return err
	})
	return messages, err
}
