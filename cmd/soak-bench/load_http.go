package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"
	"github.com/valyala/fasthttp"
)

// httpWorkers is the number of connections that each tool keeps busy.
const httpWorkers = 32

// compareHTTP has both tools make the same requests of one server, as fast as they can, and time each one.
func compareHTTP(ctx context.Context, b *bench) ([]row, error) {
	url, stop, err := b.startHTTPTarget(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	requests, rounds := size(b, 100_000, 5_000), size(b, 3, 1)
	var ours, theirs time.Duration
	for range rounds {
		_, cpu, err := b.runLoad(ctx, "run", "driver=http", "url="+url, fmt.Sprint("threads=", httpWorkers), fmt.Sprint("cycles=", requests))
		if err != nil {
			return nil, err
		}
		peer := b.asRole(ctx, "vegeta", url, strconv.Itoa(requests))
		if err := peer.Run(); err != nil {
			return nil, fmt.Errorf("vegeta: %w", err)
		}
		ours, theirs = ours+cpu, theirs+spentCPU(peer)
	}
	total := float64(requests * rounds)
	return []row{{work: "GET", unit: "requests per CPU-second", ours: total / ours.Seconds(), peer: "vegeta", theirs: total / theirs.Seconds(), atLeast: 2}}, nil
}

// startHTTPTarget starts the server in a process of its own, on a socket that already listens.
func (b *bench) startHTTPTarget(ctx context.Context) (url string, stop func(), err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", nil, err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return "", nil, err
	}
	defer socket.Close()
	ctx, cancel := context.WithCancel(ctx)
	server := b.asRole(ctx, "http-target")
	server.ExtraFiles = []*os.File{socket}
	if err := server.Start(); err != nil {
		cancel()
		return "", nil, err
	}
	return "http://" + listener.Addr().String() + "/", func() {
		cancel()
		_ = server.Wait()
	}, nil
}

func httpTarget([]string) error {
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	return fasthttp.Serve(listener, func(c *fasthttp.RequestCtx) { c.SetBodyString("ok\n") })
}

// vegetaAttack is vegeta at its cheapest: the library, with no result encoded or written.
func vegetaAttack(args []string) error {
	requests, err := strconv.ParseUint(args[1], 10, 64)
	if err != nil {
		return err
	}
	attacker := vegeta.NewAttacker(vegeta.Workers(httpWorkers), vegeta.MaxWorkers(httpWorkers), vegeta.MaxBody(0))
	target := vegeta.NewStaticTargeter(vegeta.Target{Method: http.MethodGet, URL: args[0]})
	var metrics vegeta.Metrics
	for result := range attacker.Attack(target, vegeta.Rate{}, 0, "") {
		if metrics.Add(result); metrics.Requests == requests {
			attacker.Stop()
		}
	}
	if metrics.Close(); metrics.Success < 1 {
		return fmt.Errorf("requests failed: %v", metrics.Errors)
	}
	return nil
}
