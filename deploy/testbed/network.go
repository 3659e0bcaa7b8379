package testbed

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

const loopback = "127.0.0.1"

// These ports lie below those that Linux and macOS give to whoever asks for any.
const firstPort, portCount = 20000, 12000

// FreePort gives a loopback port that nothing listens on, and that no other
// test is given while this one runs. The UDP port of that number is the lock.
func FreePort(t testing.TB) int {
	t.Helper()
	var err error
	for range 100 {
		port := firstPort + rand.IntN(portCount)
		var lock net.PacketConn
		if lock, err = net.ListenPacket("udp", address(port)); err != nil {
			continue
		}
		t.Cleanup(func() { _ = lock.Close() })
		if err = bindable(port); err == nil {
			return port
		}
	}
	t.Fatalf("found no free port: %v", err)
	return 0
}

// bindable holds forks back, as a child would keep the trial socket until its exec.
func bindable(port int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(socket)
	return syscall.Bind(socket, &syscall.SockaddrInet4{Port: port, Addr: netip.MustParseAddr(loopback).As4()})
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// Listening reports whether a HOST:PORT accepts a connection.
func Listening(addr string) bool {
	conn, err := net.DialTimeout("tcp", addr, time.Second)
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}

// Serve handles each connection to a new loopback port until the test ends,
// and gives that HOST:PORT. The connection is closed when handle returns.
func Serve(t testing.TB, handle func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", address(0))
	must(t, err)
	var running sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	ctx := t.Context()
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				handle(conn)
			})
		}
	})
	return listener.Addr().String()
}

// Echo starts a server that sends back what it gets, and gives its HOST:PORT.
func Echo(t testing.TB) string {
	t.Helper()
	return Serve(t, func(conn net.Conn) { relay(conn, conn) })
}

// Forward passes connections on to a HOST:PORT and gives its own. As behind a
// container's port mapping, the server sees other ports than the clients' own.
func Forward(t testing.TB, to string) string {
	t.Helper()
	return Serve(t, func(client net.Conn) {
		server, err := net.Dial("tcp", to)
		if err != nil {
			return
		}
		var back sync.WaitGroup
		back.Go(func() { relay(client, server) })
		relay(server, client)
		back.Wait()
	})
}

// relay hides the connections' types from io.Copy, whose splice would leave
// pooled pipes among the descriptors that a test counts.
func relay(to, from net.Conn) {
	_, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
	_ = to.Close()
}
