package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

type state int

const (
	live state = iota
	// halfClosed still relays, after one side's FIN.
	halfClosed
	// finishing has sent FIN both ways, and waits briefly for the client's.
	finishing
	silent
	gone
)

const (
	dialTimeout = 10 * time.Second
	// linger is how long a client may go on sending after it was sent FIN.
	// Closing at once would turn bytes in flight into an RST that overtakes it.
	linger = 2 * time.Second
)

// link is a client's connection and the onward one. The proxy's lock guards
// its fields; the sockets themselves are used without it.
type link struct {
	client *net.TCPConn
	// server is nil until the dial succeeds, and for ever in a stall.
	server   *net.TCPConn
	stopDial context.CancelFunc
	conn     Conn
	state    state
	// spoken is set by the client's first bytes, and idle while a stall waits for them.
	spoken, idle bool
}

// longAgo is a deadline that ends a wait at once.
var longAgo = time.Unix(1, 0)

func (l *link) relaying() bool { return l.state == live || l.state == halfClosed }

func (l *link) each(do func(side *net.TCPConn)) {
	do(l.client)
	if l.server != nil {
		do(l.server)
	}
}

// stopRelay fails the reads and writes in progress, and all later ones.
func (l *link) stopRelay() {
	if l.stopDial != nil {
		l.stopDial()
	}
	l.each(func(side *net.TCPConn) { _ = side.SetDeadline(longAgo) })
}

func abort(conn *net.TCPConn) {
	_ = conn.SetLinger(0)
	_ = conn.Close()
}

// connect starts the goroutine that sees a link through its life. The caller holds the lock.
func (p *Proxy) connect(l *link) {
	ctx, cancel := context.WithTimeout(context.Background(), dialTimeout)
	l.stopDial = cancel
	go func() {
		server, err := new(net.Dialer).DialContext(ctx, "tcp", p.upstream)
		cancel()
		if err != nil {
			p.fail(l)
		} else if p.attach(l, server.(*net.TCPConn)) {
			p.relay(l)
		}
		p.outwait(l)
	}()
}

// stall leaves a link unanswered. If the client has sent nothing by the stall's
// end and the server would not have either, then nothing was withheld and no
// timeout could ever free the client, so that link is served. The caller holds the lock.
func (p *Proxy) stall(l *link) {
	p.park(l)
	l.idle = true
	p.stalling.Go(func() {
		_, err := l.client.Read(make([]byte, 1))
		p.mu.Lock()
		defer p.mu.Unlock()
		l.idle = false
		if !errors.Is(err, os.ErrDeadlineExceeded) || l.state != silent || p.greets || hasInput(l.client) {
			go p.outwait(l)
			return
		}
		p.unpark(l)
		l.state = live
		_ = l.client.SetReadDeadline(time.Time{})
		p.connect(l)
	})
}

// hasInput finds the bytes of a read whose deadline passed before it was woken.
func hasInput(conn *net.TCPConn) (waiting bool) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			n, _, _ := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
			waiting = n > 0
		})
	}
	return waiting
}

// attach reports false where a fault came during the dial.
func (p *Proxy) attach(l *link, server *net.TCPConn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.state != live {
		abort(server)
		return false
	}
	l.server = server
	l.conn.Local, l.conn.Server = addrOf(server.LocalAddr()), addrOf(server.RemoteAddr())
	return true
}

// relay returns when both directions have ended or were stopped.
func (p *Proxy) relay(l *link) {
	var back sync.WaitGroup
	back.Go(func() {
		p.passEnd(l, l.client, pump(l.client, l.server, func() bool { p.hearServer(l); return false }))
	})
	p.passEnd(l, l.server, pump(l.server, l.client, func() bool { return p.interrupt(l) }))
	back.Wait()
}

func (p *Proxy) hearServer(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.greets = p.greets || !l.spoken
}

// interrupt ends the link if the mode asks for that. It uses RST and FIN in
// turn, because clients handle the two in different code, and either may leak.
func (p *Proxy) interrupt(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.spoken = true; p.mode != Interrupt || !l.relaying() {
		return false
	}
	p.end(l, []Ending{Reset, Finish}[p.interrupted%2])
	p.interrupted++
	return true
}

// passEnd lets one side see the other's end as it came: FIN as FIN, a failure as RST.
func (p *Proxy) passEnd(l *link, to *net.TCPConn, err error) {
	// The only deadline on a link that still relays is the linger below.
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		p.fail(l)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !l.relaying() {
		return
	}
	l.state = halfClosed
	_ = to.CloseWrite()
	if to == l.client {
		// A client that leaks its socket must not make the proxy leak two.
		_ = l.client.SetReadDeadline(time.Now().Add(linger))
	}
}

// fail resets a link, unless a fault has already decided how it ends.
func (p *Proxy) fail(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.relaying() {
		p.end(l, Reset)
	}
}

// outwait discards what the client still sends, and then frees the link.
func (p *Proxy) outwait(l *link) {
	p.mu.Lock()
	var deadline time.Time
	if l.state != silent {
		deadline = time.Now().Add(linger)
	}
	_ = l.client.SetReadDeadline(deadline)
	p.mu.Unlock()

	_, _ = io.Copy(io.Discard, l.client)

	p.mu.Lock()
	defer p.mu.Unlock()
	if l.state == silent {
		p.end(l, Reset)
		return
	}
	l.state = gone
	l.each(func(side *net.TCPConn) { _ = side.Close() })
	delete(p.links, l)
}
