package http

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/soakctl/soakctl/launcher/load"
)

const (
	// idle is how long a connection may lie unused before it is checked.
	idle = 5 * time.Millisecond
	// maxHeaders bounds a response's headers. A body is read as a stream, and may be of any size.
	maxHeaders = 64 << 10
)

// line is one slot's connection to one server.
type line struct {
	fasthttp.HostClient
	conn atomic.Pointer[net.TCPConn]

	used       time.Duration
	broken     bool
	generation int64 // the client's, when this line last worked
}

// newLine returns a line that is cut when ctx ends, as fasthttp itself knows no contexts.
func newLine(ctx context.Context, to server, config *tls.Config, timeout time.Duration) *line {
	l := &line{HostClient: fasthttp.HostClient{
		Addr: to.address, IsTLS: to.secure, TLSConfig: config, Name: "soak-load",
		MaxIdemponentCallAttempts: 1, // a try that failed is counted, never hidden
		MaxIdleConnDuration:       time.Minute,
		ReadBufferSize:            maxHeaders,
		StreamResponseBody:        true,
		MaxResponseBodySize:       maxHeaders, // a larger one is streamed
		DisablePathNormalizing:    true,
		SecureErrorLogMessage:     true,
	}}
	l.Dial = func(address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
		if tcp, ok := conn.(*net.TCPConn); ok {
			l.conn.Store(tcp)
		}
		return conn, err
	}
	context.AfterFunc(ctx, func() {
		if conn := l.conn.Load(); conn != nil {
			_ = conn.Close()
		}
	})
	return l
}

// dropIfClosed lets go of a connection that the server closed while it lay idle, which is no fault of the next request.
func (l *line) dropIfClosed() {
	conn := l.conn.Load()
	if conn == nil || load.Clock()-l.used < idle {
		return
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	closed := false
	// Control fails on a connection that we have closed ourselves, and then there is nothing to drop.
	_ = raw.Control(func(fd uintptr) {
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
		closed = !errors.Is(err, syscall.EAGAIN)
	})
	if closed {
		l.broken = true
		l.CloseIdleConnections()
	}
}
