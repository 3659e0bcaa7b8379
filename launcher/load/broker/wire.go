package broker

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

var errSilent = errors.New("the server accepted the connection and did not answer")

// Wire is the socket under one connection. The link closes it when it gives a
// connection up, so that no state of a client library can keep it or block on it.
type Wire struct {
	ctx context.Context
	// patience is how long the server gets to send its first byte.
	patience time.Duration
	// heard is how long it took, and zero until then.
	heard  atomic.Int64
	silent atomic.Bool

	mu   sync.Mutex
	conn net.Conn
}

// Dial opens the socket. It has the shape that client libraries take as their dialer.
func (w *Wire) Dial(network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(w.ctx, network, address)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.ctx.Err(); err != nil {
		_ = conn.Close()
		return nil, err
	}
	w.conn = conn
	watched := &watchedConn{Conn: conn, wire: w, dialed: time.Now()}
	watched.watchdog = time.AfterFunc(w.patience, func() {
		w.silent.Store(true)
		_ = conn.Close()
	})
	return watched, nil
}

func (w *Wire) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conn != nil {
		_ = w.conn.Close()
	}
}

// watchedConn calls its watchdog off when the first byte arrives.
type watchedConn struct {
	net.Conn
	wire     *Wire
	dialed   time.Time
	watchdog *time.Timer
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.wire.heard.Load() == 0 && (n > 0 || err != nil) && c.watchdog.Stop() && n > 0 {
		c.wire.heard.Store(int64(time.Since(c.dialed)) + 1)
	}
	return n, err
}
