package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// echoPause is the pause between two messages, and between two dials.
	echoPause = 10 * time.Millisecond
	// echoPatience is how long the first answer may take. It is short, so that a
	// run's length is the harness's doing and not the client's.
	echoPatience = 100 * time.Millisecond
)

// reconnect is a client of an echo server. Its arguments are the server's URL,
// the time between its samples, and whether it loses a descriptor at each reconnection.
func reconnect(args []string) error {
	every, everyErr := time.ParseDuration(args[1])
	leaks, leaksErr := strconv.ParseBool(args[2])
	if err := errors.Join(everyErr, leaksErr); err != nil {
		return err
	}
	// A heap that fills throughout the run is suspect, and a finding earns the
	// whole cool-down. A small one is full at once, which makes this client clean.
	debug.SetGCPercent(5)
	var echoes atomic.Int64
	go func() {
		for range time.Tick(every) {
			fmt.Printf("{\"published\":%d,\"consumed\":%[1]d}\n", echoes.Load())
		}
	}()
	for ; ; time.Sleep(echoPause) {
		before := echoes.Load()
		if echoUntilCut(strings.TrimPrefix(args[0], "tcp://"), &echoes); leaks && echoes.Load() > before {
			lost, err := os.Open(os.DevNull)
			if err != nil {
				return err
			}
			defer lost.Close()
		}
	}
}

func echoUntilCut(address string, echoes *atomic.Int64) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(echoPatience))
	for message := []byte{'x'}; ; time.Sleep(echoPause) {
		if _, err := conn.Write(message); err != nil {
			return
		}
		if _, err := io.ReadFull(conn, message); err != nil {
			return
		}
		echoes.Add(1)
		_ = conn.SetDeadline(time.Time{})
	}
}
