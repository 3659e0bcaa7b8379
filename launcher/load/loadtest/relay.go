package loadtest

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/soakctl/soakctl/deploy/testbed"
)

// Greeting is what a Relay does with a new connection.
type Greeting int32

// The greetings.
const (
	Pass   Greeting = iota
	Refuse          // reset it at once
	Drop            // reset it after the server's first bytes
	Ignore          // hold it open, and never answer
)

// Relay stands between a driver and its server.
type Relay struct {
	// Addr is its own host and port.
	Addr string
	// Dials counts the connections that it got, and Open those that neither side has closed.
	Dials, Open atomic.Int64

	greeting atomic.Int32
	mu       sync.Mutex
	live     map[*net.TCPConn]*gate
}

// NewRelay passes connections on to a host and port until the test ends.
func NewRelay(t *testing.T, to string) *Relay {
	t.Helper()
	r := &Relay{live: map[*net.TCPConn]*gate{}}
	r.Addr = testbed.Serve(t, func(conn net.Conn) {
		r.Open.Add(1)
		defer r.Open.Add(-1)
		r.serve(conn.(*net.TCPConn), to)
	})
	return r
}

func (r *Relay) serve(client *net.TCPConn, to string) {
	g := &gate{}
	r.mu.Lock()
	greeting := Greeting(r.greeting.Load())
	if greeting == Pass {
		r.live[client] = g
	}
	r.mu.Unlock()
	r.Dials.Add(1)
	if greeting == Ignore {
		_, _ = io.Copy(io.Discard, client)
		return
	}
	if greeting != Pass {
		_ = client.SetLinger(0)
	}
	if greeting == Refuse {
		return
	}
	server, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		g.copy(server, client)
		_, _ = server.Close(), client.Close()
	}()
	if greeting == Drop {
		_, _ = io.CopyN(client, server, 12)
		return
	}
	if g.copy(client, server); g.shut.Load() {
		_, _ = io.Copy(io.Discard, client) // a black hole does not pass the server's goodbye on either
	}
}

// gate copies bytes, or swallows them once it is shut.
type gate struct{ shut atomic.Bool }

func (g *gate) copy(to io.Writer, from io.Reader) {
	buffer := make([]byte, 4096)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if !g.shut.Load() {
			_, _ = to.Write(buffer[:n]) // the other direction sees the failure as it reads
		}
	}
}

// Greet sets what becomes of new connections.
func (r *Relay) Greet(g Greeting) { r.greeting.Store(int32(g)) }

// Cut ends the live connections, with a reset or with a FIN.
func (r *Relay) Cut(reset bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for conn := range r.live {
		if reset {
			_ = conn.SetLinger(0)
		}
		_ = conn.Close()
	}
	clear(r.live)
}

// Blackhole silences the live connections for good.
func (r *Relay) Blackhole() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, g := range r.live {
		g.shut.Store(true)
	}
}
