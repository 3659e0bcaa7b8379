package proxy

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/soakctl/soakctl/deploy/testbed"
)

func open(t *testing.T, upstream string, limit int) *Proxy {
	t.Helper()
	p, err := Open(0, upstream, limit)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func dial(t *testing.T, p *Proxy) *net.TCPConn {
	t.Helper()
	conn, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(p.Addr()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn
}

func readByte(conn net.Conn) error {
	_, err := conn.Read(make([]byte, 1))
	return err
}

func ping(conn net.Conn) error {
	if _, err := conn.Write([]byte{1}); err != nil {
		return err
	}
	return readByte(conn)
}

func served(t *testing.T, p *Proxy) *net.TCPConn {
	t.Helper()
	conn := dial(t, p)
	sees(t, ping(conn), nil)
	return conn
}

func sees(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("saw %v, want %v", got, want)
	}
}

func staysSilent(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := conn.Write([]byte{1}); err != nil {
		t.Fatal(err)
	}
	_ = conn.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	sees(t, readByte(conn), os.ErrDeadlineExceeded)
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
}

func holds(t *testing.T, p *Proxy, want int) {
	t.Helper()
	testbed.Eventually(t, "the proxy to hold the right number of connections", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return len(p.links) == want
	})
}

// watched is an echo server that reports how each connection ended.
func watched(t *testing.T) (string, <-chan error) {
	ends := make(chan error, 16)
	return testbed.Serve(t, func(conn net.Conn) {
		for {
			if err := readByte(conn); err != nil {
				ends <- err
				return
			}
			_, _ = conn.Write([]byte{1})
		}
	}), ends
}

func TestEndingsReachBothSidesOfAnIdleConnection(t *testing.T) {
	for ending, want := range map[Ending]error{Reset: syscall.ECONNRESET, Finish: io.EOF} {
		upstream, ends := watched(t)
		p := open(t, upstream, 8)
		conn := served(t, p)
		if cut := p.Cut(ending, Serve); len(cut) != 1 || cut[0].Client != addrOf(conn.LocalAddr()) {
			t.Fatalf("cut %v, want the client at %v", cut, conn.LocalAddr())
		}
		sees(t, readByte(conn), want)
		sees(t, <-ends, want)
		if again := p.Cut(ending, Serve); len(again) != 0 {
			t.Fatalf("cut %v twice", again)
		}
		// The client leaks its socket, and the proxy must not.
		holds(t, p, 0)
		served(t, p)
	}
}

func TestFinishIsAFINUnderTraffic(t *testing.T) {
	p := open(t, testbed.Echo(t), 8)
	conn := served(t, p)
	go func() { _, _ = conn.Write(make([]byte, 8<<20)) }()
	sees(t, readByte(conn), nil)
	p.Cut(Finish, Serve)
	_, err := io.Copy(io.Discard, conn)
	sees(t, err, nil)
}

func TestRefuseKeepsThePort(t *testing.T) {
	p := open(t, testbed.Echo(t), 8)
	for range 20 {
		conn := served(t, p)
		p.Cut(Reset, Refuse)
		sees(t, readByte(conn), syscall.ECONNRESET)
		_, err := net.Dial("tcp", p.Addr().String())
		sees(t, err, syscall.ECONNREFUSED)
		sees(t, p.Restore(), nil)
	}
}

func TestInterruptLetsTheGreetingThrough(t *testing.T) {
	p := open(t, testbed.Serve(t, func(conn net.Conn) {
		_, _ = conn.Write([]byte{1})
		_, _ = io.Copy(conn, conn)
	}), 8)
	p.Cut(Reset, Interrupt)
	talker, quiet := dial(t, p), dial(t, p)
	sees(t, readByte(talker), nil)
	sees(t, readByte(quiet), nil)
	sees(t, ping(talker), syscall.ECONNRESET)
	next := dial(t, p)
	sees(t, readByte(next), nil)
	sees(t, ping(next), io.EOF)
	sees(t, p.Restore(), nil)
	sees(t, ping(quiet), nil)
}

func TestStalledConnectionsOutlastLaterFaults(t *testing.T) {
	p := open(t, testbed.Echo(t), 8)
	p.Cut(Reset, Stall)
	conn := dial(t, p)
	holds(t, p, 1)
	staysSilent(t, conn)
	sees(t, p.Restore(), nil)
	if cut := p.Cut(Reset, Serve); len(cut) != 0 || len(p.Live()) != 0 || len(p.Silent()) != 1 {
		t.Fatalf("cut %v, live %v, silent %v", cut, p.Live(), p.Silent())
	}
	staysSilent(t, conn)
	_ = conn.Close()
	holds(t, p, 0)
}

func TestAStallHoldsAnIdleConnectionOnlyIfAGreetingIsDue(t *testing.T) {
	stalled := func(p *Proxy) *net.TCPConn {
		p.Cut(Reset, Stall)
		conn := dial(t, p)
		testbed.Eventually(t, "the proxy to accept", func() bool { return len(p.Silent()) == 1 })
		sees(t, p.Restore(), nil)
		return conn
	}
	p := open(t, testbed.Echo(t), 8)
	served(t, p)
	if conn := stalled(p); len(p.Live()) != 1 || len(p.Silent()) != 0 || ping(conn) != nil {
		t.Fatalf("live %v, silent %v", p.Live(), p.Silent())
	}

	p = open(t, testbed.Serve(t, func(conn net.Conn) {
		_, _ = conn.Write([]byte{1})
		_, _ = io.Copy(io.Discard, conn)
	}), 8)
	sees(t, readByte(dial(t, p)), nil)
	staysSilent(t, stalled(p))
}

func TestAStallHoldsAConnectionThatSpokeJustBeforeItsEnd(t *testing.T) {
	p := open(t, testbed.Echo(t), 8)
	for range 200 {
		p.Cut(Reset, Stall)
		conn := dial(t, p)
		holds(t, p, 1)
		_, err := conn.Write([]byte{1})
		sees(t, err, nil)
		sees(t, p.Restore(), nil)
		if len(p.Silent()) != 1 {
			t.Fatalf("live %v, silent %v", p.Live(), p.Silent())
		}
		_ = conn.Close()
		holds(t, p, 0)
	}
}

func TestSilenceLastsUntilTheClientGivesUp(t *testing.T) {
	upstream, ends := watched(t)
	p := open(t, upstream, 8)
	conn := served(t, p)
	p.Cut(Silence, Serve)
	staysSilent(t, conn)
	served(t, p)
	if len(ends) != 0 {
		t.Fatalf("the server saw %v", <-ends)
	}
	_ = conn.Close()
	sees(t, <-ends, syscall.ECONNRESET)
	holds(t, p, 1)
}

func TestStreamsArriveWholeAcrossAHalfClose(t *testing.T) {
	p := open(t, testbed.Echo(t), 8)
	conn, sent := dial(t, p), make([]byte, bulkSize+12345)
	_, _ = rand.Read(sent)
	go func() {
		_, _ = conn.Write(sent)
		_ = conn.CloseWrite()
	}()
	if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("got %d of %d bytes: %v", len(got), len(sent), err)
	}
	holds(t, p, 0)
}

func TestTheServersEndIsPassedOnAsItCame(t *testing.T) {
	for linger, want := range map[int]error{0: syscall.ECONNRESET, -1: io.EOF} {
		p := open(t, testbed.Serve(t, func(conn net.Conn) {
			_ = readByte(conn)
			_ = conn.(*net.TCPConn).SetLinger(linger)
		}), 8)
		sees(t, ping(dial(t, p)), want)
		if live := p.Live(); len(live) != 0 {
			t.Fatalf("%v is still live", live)
		}
	}
}

func TestTLSPassesThrough(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	response, err := server.Client().Get("https://" + open(t, server.Listener.Addr().String(), 8).Addr().String())
	sees(t, err, nil)
	defer response.Body.Close()
	if response.StatusCode != http.StatusNotFound {
		t.Fatal(response.Status)
	}
}

func TestAThousandConnections(t *testing.T) {
	p := open(t, testbed.Echo(t), 1000)
	conns := make([]net.Conn, 1000)
	for i := range conns {
		conns[i] = served(t, p)
	}
	if cut, dials := len(p.Cut(Reset, Serve)), p.TakeDials(); cut != 1000 || dials != 1000 || p.TakeDials() != 0 {
		t.Fatalf("cut %d and counted %d dials", cut, dials)
	}
	for _, conn := range conns {
		sees(t, readByte(conn), syscall.ECONNRESET)
	}
}

func TestAtTheLimitSilentConnectionsMakeRoom(t *testing.T) {
	p := open(t, testbed.Echo(t), 2)
	oldest := served(t, p)
	p.Cut(Silence, Serve)
	served(t, p)
	kept := served(t, p)
	sees(t, readByte(oldest), syscall.ECONNRESET)
	if p.Crowded() {
		t.Fatal("crowded before anyone was turned away")
	}
	// The reset can come before the dial has returned.
	surplus, err := net.Dial("tcp", p.Addr().String())
	if err == nil {
		defer surplus.Close()
		err = readByte(surplus)
	}
	sees(t, err, syscall.ECONNRESET)
	sees(t, ping(kept), nil)
	if !p.Crowded() {
		t.Fatal("not crowded")
	}
}

func TestADialStormUnderFaultsLeavesNothing(t *testing.T) {
	p := open(t, testbed.Echo(t), 16)
	var storm sync.WaitGroup
	for range 4 {
		storm.Go(func() {
			for range 500 {
				if conn, err := net.DialTimeout("tcp", p.Addr().String(), time.Minute); err == nil {
					_, _ = conn.Write([]byte{1})
					_ = conn.Close()
				}
			}
		})
	}
	over := make(chan struct{})
	go func() { storm.Wait(); close(over) }()
	for turn, storming := 0, true; storming; turn++ {
		p.Cut(Ending(turn%3), Mode(turn%4))
		select {
		case <-over:
			storming = false
		case <-time.After(time.Millisecond):
		}
		sees(t, p.Restore(), nil)
	}
	// The storm's last dials may still wait to be accepted, and would crowd out the next one.
	testbed.Eventually(t, "a dial behind the storm to be served", func() bool {
		conn, err := net.Dial("tcp", p.Addr().String())
		if err != nil {
			return false
		}
		defer conn.Close()
		return ping(conn) == nil
	})
	holds(t, p, 0)
	served(t, p)
}
