// Command echoclient talks to an echo server and reconnects when it is cut off.
// Its flags plant the faults that a soak must find.
package main

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"
)

var (
	quiet   = flag.Bool("quiet", false, "print no sample lines")
	leak    = flag.Int("leak", 0, "descriptors to lose at each reconnection")
	hold    = flag.Duration("hold", 0, "close the lost descriptors once no reconnection has come for this long")
	giveUp  = flag.Int("give-up", 0, "stop reconnecting at this reconnection")
	crashAt = flag.Int("crash", 0, "exit with status 3 at this reconnection")

	echoes atomic.Int64
)

func main() {
	flag.Parse()
	broker, err := url.Parse(os.Getenv("SOAK_BROKER"))
	if flag.NArg() > 0 {
		broker, err = url.Parse(flag.Arg(0))
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(2)
	}
	// A small heap is full at once, so resident memory is level within a short test.
	debug.SetGCPercent(5)
	fmt.Println("connecting to", broker)
	if !*quiet {
		go sample()
	}
	lose := make(chan struct{})
	go loseDescriptors(lose)
	for reconnections := 1; ; {
		if !talk(broker.Host) {
			time.Sleep(20 * time.Millisecond)
			continue
		}
		switch reconnections {
		case *crashAt:
			fmt.Println("giving up on", broker)
			os.Exit(3)
		case *giveUp:
			time.Sleep(time.Hour)
		}
		reconnections++
		lose <- struct{}{}
	}
}

// talk uses one connection until it breaks, and reports whether it ever worked.
func talk(address string) (worked bool) {
	conn, err := net.DialTimeout("tcp", address, time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	for message := []byte{'x'}; ; time.Sleep(10 * time.Millisecond) {
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		if _, err := conn.Write(message); err != nil {
			return worked
		}
		if _, err := io.ReadFull(conn, message); err != nil {
			return worked
		}
		worked = true
		echoes.Add(1)
	}
}

func sample() {
	for range time.Tick(50 * time.Millisecond) {
		if n := echoes.Load(); n > 0 {
			fmt.Printf("{\"published\":%d,\"consumed\":%d}\n", n, n)
		}
	}
}

func loseDescriptors(lose <-chan struct{}) {
	var lost []*os.File
	var calm <-chan time.Time
	for {
		select {
		case <-lose:
			for range *leak {
				if file, err := os.Open(os.DevNull); err == nil {
					lost = append(lost, file)
				}
			}
			if *hold > 0 {
				calm = time.After(*hold)
			}
		case <-calm:
			for _, file := range lost {
				_ = file.Close()
			}
			lost = nil
		}
	}
}
