package broker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/soakctl/soakctl/launcher/load"
)

const (
	// handshakeLimit bounds one attempt to connect, from the dial to the subscription.
	handshakeLimit = 5 * time.Second
	// minPatience is the least that a server gets to send its first byte.
	minPatience = 100 * time.Millisecond
	// goodbyeLimit bounds the protocol's goodbye at the end.
	goodbyeLimit = 2 * time.Second
)

// backoff is the pause before an attempt to reconnect: short while a fault is
// likely to be brief, and long enough that an outage is no dial storm.
func backoff(attempt int) time.Duration {
	switch {
	case attempt < 3:
		return 5 * time.Millisecond << attempt
	case attempt < 40:
		return 50 * time.Millisecond
	}
	return 250 * time.Millisecond
}

// patience is how long to wait for a first byte, given how long the last one
// took and how many attempts have met silence since. It grows, so that a server
// which has become slow is still reached.
func patience(usual time.Duration, silences int) time.Duration {
	doublings := min(max(silences-4, 0), 6)
	return min(max(minPatience, 4*usual)<<doublings, handshakeLimit)
}

// session is one connection with its socket.
type session struct {
	Conn
	wire *Wire
}

// link keeps one connection up.
type link struct {
	connect   func(*Wire) (Conn, error)
	recovered func()

	// usual is how long the server last took to send its first byte.
	usual time.Duration
	stop  context.CancelFunc
	ended chan struct{}

	mu      sync.Mutex
	current *session
	changed chan struct{} // closed when current is replaced
	lastErr error         // why the last attempt failed
}

// open makes the first connection, trying for as long as limit, and then keeps it up until close.
func (l *link) open(ctx context.Context, limit time.Duration) error {
	l.usual, l.changed, l.ended = handshakeLimit/16, make(chan struct{}), make(chan struct{})
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if !l.establish(ctx) {
		return l.failure()
	}
	ctx, l.stop = context.WithCancel(context.Background())
	go l.keep(ctx)
	return nil
}

func (l *link) keep(ctx context.Context) {
	defer close(l.ended)
	for {
		s := l.current // only this goroutine writes it from here on
		select {
		case <-s.Lost():
		case <-ctx.Done():
			hangUp := time.AfterFunc(goodbyeLimit, s.wire.close)
			s.Goodbye()
			hangUp.Stop()
			s.wire.close()
			return
		}
		s.wire.close()
		if !l.establish(ctx) {
			return
		}
		l.recovered()
	}
}

// establish connects, and reports false if ctx ended first.
func (l *link) establish(ctx context.Context) bool {
	silences := 0
	for attempt := 0; load.Pause(ctx, backoff(attempt)); attempt++ {
		s, err := l.attempt(ctx, patience(l.usual, silences))
		if errors.Is(err, errSilent) {
			silences++
		}
		l.mu.Lock()
		if ctx.Err() == nil || l.lastErr == nil {
			l.lastErr = err
		}
		if err == nil {
			l.current, l.usual = s, time.Duration(s.wire.heard.Load())
			close(l.changed)
			l.changed = make(chan struct{})
		}
		l.mu.Unlock()
		if err == nil {
			return true
		}
	}
	return false
}

func (l *link) attempt(ctx context.Context, patience time.Duration) (*session, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeLimit)
	defer cancel()
	wire := &Wire{ctx: ctx, patience: patience}
	defer context.AfterFunc(ctx, wire.close)()
	conn, err := l.connect(wire)
	if err != nil {
		wire.close()
		if wire.silent.Load() {
			err = errSilent
		}
		return nil, err
	}
	return &session{conn, wire}, nil
}

func (l *link) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lastErr == nil {
		return errors.New("no connection to the broker")
	}
	return fmt.Errorf("no connection to the broker: %w", l.lastErr)
}

// get returns a live session, and waits as long as limit for one.
func (l *link) get(ctx context.Context, limit time.Duration) (*session, error) {
	var expired <-chan time.Time
	for {
		l.mu.Lock()
		s, changed := l.current, l.changed
		l.mu.Unlock()
		select {
		case <-s.Lost():
		default:
			return s, nil
		}
		if expired == nil {
			expired = time.After(limit)
		}
		select {
		case <-changed:
		case <-expired:
			return nil, l.failure()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (l *link) close() {
	l.stop()
	<-l.ended
}
