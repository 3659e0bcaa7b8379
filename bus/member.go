package bus

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/soakctl/soakctl/bus/event"
)

const sealHeader = "Soak-Seal"

// Seat is one host's place in a run.
type Seat struct {
	Run  string `json:"run"`
	Host string `json:"host,omitempty"`
	// Clock counts the run's elapsed time on this host.
	Clock Clock `json:"clock"`
	// Seal is a secret of this host's programs. They sign their events with it
	// and believe no other event that claims to be theirs, so that access to the
	// bus cannot aim them at another process or address.
	Seal string `json:"seal"`
}

// NewSeat takes a place in a run that has been going for some seconds.
func NewSeat(run, host string, elapsed float64) Seat {
	return Seat{Run: run, Host: host, Clock: StartClock(elapsed), Seal: rand.Text()}
}

// Member publishes and follows a run's events as one stage.
type Member struct {
	Seat
	conn     *Conn
	source   event.Source
	redactor event.Redactor
	// noticed has the sequence number of each notice of this source, by its id.
	// The server forgets an id after two minutes, and a restarted stage would tell it again.
	noticed sync.Map
}

// Join makes the connection a member of a run. The secrets are hidden in all that it publishes.
func (c *Conn) Join(seat Seat, stage event.Stage, secrets []string) *Member {
	return &Member{Seat: seat, conn: c, source: stage.On(seat.Host), redactor: event.NewRedactor(secrets)}
}

// Access is how another program of this host reaches the bus.
func (m *Member) Access() Access { return m.conn.Access() }

// Publish sends an event, waits until the stream has it, and gives its sequence
// number. A source's events of one type and key count as one; an empty key is unique.
func (m *Member) Publish(ctx context.Context, key string, payload event.Payload) (uint64, error) {
	m.redactor.Scrub(payload)
	body, err := event.Encode(event.Event{
		V: event.Version, Run: m.Run, At: time.Now().UTC().Truncate(time.Millisecond),
		Elapsed: math.Round(m.Clock.Elapsed()*1e4) / 1e4,
		Type:    payload.Type(), Source: m.source, Data: payload,
	})
	if err != nil {
		return 0, fmt.Errorf("cannot encode a %s event: %w", payload.Type(), err)
	}
	if key == "" {
		key = rand.Text()
	}
	id := fmt.Sprintf("%s/%s/%q", m.source, payload.Type(), key)
	if seq, told := m.noticed.Load(id); told {
		return seq.(uint64), nil
	}
	message := nats.NewMsg(Subject(m.Run, payload.Type()))
	message.Data = body
	message.Header.Set(jetstream.MsgIDHeader, id)
	message.Header.Set(sealHeader, m.sign(body))

	var seq uint64
	err = m.conn.retry(ctx, func(ctx context.Context) error {
		ack, err := m.conn.js.PublishMsg(ctx, message)
		if err == nil {
			seq = ack.Sequence
		}
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("the bus did not take a %s event: %w", payload.Type(), err)
	}
	return seq, nil
}

// Follow is Conn.Follow from the first event, with forged events of this host made unknown.
func (m *Member) Follow(ctx context.Context, each func(event.Event) error) error {
	return m.conn.follow(ctx, m.Run, func(e *event.Event, message jetstream.Msg) error {
		if e.Source.Host() == m.Host && !hmac.Equal([]byte(message.Headers().Get(sealHeader)), []byte(m.sign(message.Data()))) {
			*e = foreign(m.Run, e.Seq, e.At)
		}
		if _, notice := e.Data.(*event.Notice); notice && e.Source == m.source {
			m.noticed.Store(message.Headers().Get(jetstream.MsgIDHeader), e.Seq)
		}
		return each(*e)
	})
}

func (m *Member) sign(body []byte) string {
	mac := hmac.New(sha256.New, []byte(m.Seal))
	mac.Write(body)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
