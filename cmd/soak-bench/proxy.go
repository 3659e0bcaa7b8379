package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/soakctl/soakctl/faulter/proxy"
)

// compareProxy sets the faulter's proxy beside Toxiproxy with no toxic. Each
// runs in a process of its own, in front of one echo server.
func compareProxy(ctx context.Context, b *bench) ([]row, error) {
	echo, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer echo.Close()
	go serveEcho(echo)

	contenders := []string{"proxy", "toxiproxy"}
	length := size[int64](b, 2<<30, 64<<20)
	var rates []float64
	for _, role := range contenders {
		p, err := startProxy(ctx, b, role, echo.Addr())
		if err != nil {
			return nil, err
		}
		err = streamThrough(p.conn, length)
		cpu := p.stop()
		if err != nil {
			return nil, fmt.Errorf("streaming through %s: %w", role, err)
		}
		// Every byte passes the proxy twice.
		rates = append(rates, 2*float64(length)/1e9/cpu.Seconds())
	}

	var conns []net.Conn
	for _, role := range contenders {
		p, err := startProxy(ctx, b, role, echo.Addr())
		if err != nil {
			return nil, err
		}
		defer p.stop()
		conns = append(conns, p.conn)
	}
	trips, err := medianRoundTrips(conns, size(b, 20_000, 1000))
	if err != nil {
		return nil, err
	}
	return []row{
		{work: "a stream", peer: "Toxiproxy", unit: "GB per CPU-second", ours: rates[0], theirs: rates[1], atLeast: 3},
		{work: "median round trip of 64 bytes", peer: "Toxiproxy", unit: "µs", ours: trips[0], theirs: trips[1], atMost: 1},
	}, nil
}

func serveEcho(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_, _ = io.Copy(conn, conn)
		}()
	}
}

// runningProxy is a proxy's process, and one connection through it.
type runningProxy struct {
	conn net.Conn
	// stop gives the processor time that the proxy used.
	stop func() time.Duration
}

func startProxy(ctx context.Context, b *bench, role string, upstream net.Addr) (runningProxy, error) {
	cmd := b.asRole(ctx, role, upstream.String())
	lifeline, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return runningProxy{}, err
	}
	var p runningProxy
	p.stop = func() time.Duration {
		_ = lifeline.Close()
		_ = cmd.Wait()
		if p.conn != nil {
			_ = p.conn.Close()
		}
		return spentCPU(cmd)
	}
	addr := bufio.NewScanner(out)
	addr.Scan()
	var err error
	if p.conn, err = net.Dial("tcp", addr.Text()); err != nil {
		p.stop()
		return runningProxy{}, fmt.Errorf("%s did not start: %w", role, err)
	}
	return p, nil
}

// streamThrough sends a multiple of 1 MiB, and waits until all of it is back.
func streamThrough(conn net.Conn, length int64) error {
	const block = 1 << 20
	go func() {
		// A failed write fails the reader too.
		for data, left := make([]byte, block), length; left > 0; left -= block {
			if _, err := conn.Write(data); err != nil {
				return
			}
		}
	}()
	for data, left := make([]byte, block), length; left > 0; left -= block {
		if _, err := io.ReadFull(conn, data); err != nil {
			return err
		}
	}
	return nil
}

// medianRoundTrips takes the connections in turn, so that the machine's noise
// falls on all alike. The medians are in microseconds.
func medianRoundTrips(conns []net.Conn, trips int) ([]float64, error) {
	times, message := make([][]time.Duration, len(conns)), make([]byte, 64)
	for range trips {
		for i, conn := range conns {
			start := time.Now()
			if _, err := conn.Write(message); err != nil {
				return nil, err
			}
			if _, err := io.ReadFull(conn, message); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	medians := make([]float64, len(conns))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][trips/2].Seconds() * 1e6
	}
	return medians, nil
}

func ourProxy(args []string) error {
	p, err := proxy.Open(0, args[0], 16)
	if err != nil {
		return err
	}
	return announceProxy(p.Addr().String())
}

func toxiproxyProxy(args []string) error {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := toxiproxy.NewProxy(server, "bench", "127.0.0.1:0", args[0])
	if err := p.Start(); err != nil {
		return err
	}
	return announceProxy(p.Listen)
}

// announceProxy prints the address, and returns when the standard input closes.
func announceProxy(addr string) error {
	fmt.Println(addr)
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}
