// Package proxy is a TCP proxy for one client, whose connections can be cut,
// silenced or refused. It does not look at the bytes, so TLS passes through.
// It reads and writes no events.
package proxy

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// Mode says what becomes of new connections.
type Mode int

// The modes.
const (
	// Serve passes them on.
	Serve Mode = iota
	// Refuse stops listening, so that the kernel refuses them.
	Refuse
	// Interrupt drops each one on the client's first bytes. The server's
	// greeting gets through, as some clients say nothing before it.
	Interrupt
	// Stall accepts them and never answers, not in a later mode either. Restore
	// serves only those on which no answer is due yet.
	Stall
)

// Ending is a way to take a live connection out of service.
type Ending int

// The endings.
const (
	// Reset sends RST to both sides.
	Reset Ending = iota
	// Finish sends FIN to both sides.
	Finish
	// Silence keeps both sides open and passes nothing more, until the client closes.
	Silence
)

// maxSilent bounds the stalled and silenced connections. The oldest makes room.
const maxSilent = 1024

// Conn describes one connection.
type Conn struct {
	// Client is the address of the client's socket.
	Client netip.AddrPort
	// Local and Server are the ends of the onward connection, once there is one.
	Local, Server netip.AddrPort
}

// Proxy carries connections from a loopback port to one server. Cut, Restore
// and Close must not overlap; the other methods are safe at any time.
type Proxy struct {
	addr     netip.AddrPort
	upstream string
	limit    int
	release  func()
	// listener is nil while connections are refused.
	listener  *net.TCPListener
	accepting sync.WaitGroup
	stalling  sync.WaitGroup

	mu    sync.Mutex
	mode  Mode
	links map[*link]struct{}
	// silent is the part of links that will never be served, oldest first.
	silent []*link
	// greets is set once the server has spoken before the client.
	greets      bool
	dials       int
	interrupted int
	crowded     bool
}

// Open starts a proxy to the upstream HOST:PORT that holds at most limit
// connections, with two descriptors each. A port of 0 picks a free one.
func Open(port uint16, upstream string, limit int) (*Proxy, error) {
	port, release, err := reserve(port)
	if err != nil {
		return nil, fmt.Errorf("cannot take a loopback port: %w", err)
	}
	p := &Proxy{
		addr:     netip.AddrPortFrom(netip.AddrFrom4(loopback), port),
		upstream: upstream, limit: limit, release: release, links: map[*link]struct{}{},
	}
	if err := p.listen(); err != nil {
		release()
		return nil, err
	}
	p.addr = addrOf(p.listener.Addr())
	return p, nil
}

var loopback = [4]byte{127, 0, 0, 1}

// Addr is where the client connects.
func (p *Proxy) Addr() netip.AddrPort { return p.addr }

// Cut ends every live connection and lists them. The mode takes effect in the
// same step, so that not even the quickest redial slips through.
func (p *Proxy) Cut(ending Ending, then Mode) []Conn {
	if then == Refuse {
		p.stopListening()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mode = then
	var cut []Conn
	for l := range p.links {
		switch l.state {
		case live:
			cut = append(cut, l.conn)
			p.end(l, ending)
		case halfClosed:
			p.end(l, Reset)
		}
	}
	return cut
}

// Restore serves new connections again.
func (p *Proxy) Restore() error {
	p.mu.Lock()
	p.mode = Serve
	for _, l := range p.silent {
		if l.idle {
			_ = l.client.SetReadDeadline(longAgo)
		}
	}
	p.mu.Unlock()
	p.stalling.Wait()
	if p.listener != nil {
		return nil
	}
	return p.listen()
}

// Live lists the connections that are in service.
func (p *Proxy) Live() []Conn { return p.list(live) }

// Silent lists the open connections that were stalled or silenced.
func (p *Proxy) Silent() []Conn { return p.list(silent) }

func (p *Proxy) list(want state) []Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	var conns []Conn
	for l := range p.links {
		if l.state == want {
			conns = append(conns, l.conn)
		}
	}
	return conns
}

// TakeDials counts the connections accepted since the last call.
func (p *Proxy) TakeDials() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	dials := p.dials
	p.dials = 0
	return dials
}

// Crowded reports whether a connection was ever turned away at the limit.
func (p *Proxy) Crowded() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.crowded
}

// Close resets every connection and gives up the port.
func (p *Proxy) Close() {
	p.stopListening()
	p.release()
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		p.end(l, Reset)
	}
}

func (p *Proxy) listen() error {
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(p.addr))
	if err != nil {
		return err
	}
	p.listener = listener
	p.accepting.Go(func() {
		for {
			client, err := listener.AcceptTCP()
			switch {
			case err == nil:
				p.admit(client)
			case errors.Is(err, net.ErrClosed):
				return
			default:
				// A shortage of descriptors passes.
				time.Sleep(5 * time.Millisecond)
			}
		}
	})
	return nil
}

func (p *Proxy) stopListening() {
	if p.listener != nil {
		_ = p.listener.Close()
		p.listener = nil
		p.accepting.Wait()
	}
}

func (p *Proxy) admit(client *net.TCPConn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dials++
	if len(p.links) >= p.limit && len(p.silent) > 0 {
		p.end(p.silent[0], Reset)
	}
	if len(p.links) >= p.limit {
		p.crowded = true
		abort(client)
		return
	}
	l := &link{client: client, conn: Conn{Client: addrOf(client.RemoteAddr())}}
	p.links[l] = struct{}{}
	if p.mode == Stall {
		p.stall(l)
	} else {
		p.connect(l)
	}
}

// end takes a link out of service. The caller holds the lock.
func (p *Proxy) end(l *link, ending Ending) {
	p.unpark(l)
	l.stopRelay()
	switch ending {
	case Silence:
		p.park(l)
		ignoreProbes(l.client)
	case Finish:
		l.state = finishing
		l.each(func(side *net.TCPConn) { _ = side.CloseWrite() })
	case Reset:
		l.state = gone
		l.each(abort)
		delete(p.links, l)
	}
}

func (p *Proxy) park(l *link) {
	if len(p.silent) >= maxSilent {
		p.end(p.silent[0], Reset)
	}
	l.state = silent
	p.silent = append(p.silent, l)
}

func (p *Proxy) unpark(l *link) {
	if l.state == silent {
		p.silent = slices.DeleteFunc(p.silent, func(other *link) bool { return other == l })
	}
}

func addrOf(addr net.Addr) netip.AddrPort {
	tcp, _ := addr.(*net.TCPAddr)
	both := tcp.AddrPort()
	return netip.AddrPortFrom(both.Addr().Unmap(), both.Port())
}
