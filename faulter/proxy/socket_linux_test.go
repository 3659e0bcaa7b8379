package proxy

import (
	"net"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/deploy/testbed"
)

func TestKeepaliveFindsASilencedConnection(t *testing.T) {
	p := open(t, testbed.Echo(t), 8)
	conn := served(t, p)
	p.Cut(Silence, Serve)
	if !filtered(p) {
		t.Skip("this kernel refuses a filter on a TCP socket")
	}
	sees(t, conn.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: time.Second, Interval: time.Second, Count: 1}), nil)
	sees(t, readByte(conn), syscall.ETIMEDOUT)
	holds(t, p, 0)
}

func filtered(p *Proxy) (attached bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	raw, _ := p.silent[0].client.SyscallConn()
	_ = raw.Control(func(fd uintptr) {
		// With no room for the filter, the call fails exactly when there is one.
		_, err := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_GET_FILTER)
		attached = err != nil
	})
	return attached
}
