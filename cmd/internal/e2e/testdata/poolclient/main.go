// Command poolclient is a healthy client of an echo server, with a pool of
// connections and a back-off. With -serve it is that server.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/url"
	"os"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	serve       = flag.String("serve", "", "be an echo server on this `HOST:PORT`")
	connections = flag.Int("connections", 1, "the size of the pool")
	backoff     = flag.Duration("backoff", 20*time.Millisecond, "the wait before each new dial")
	files       = flag.Int("files", 0, "descriptors to hold from the start")
	every       = flag.Duration("every", 50*time.Millisecond, "the time between samples")
	stepping    = flag.Bool("stepping", false, "stamp the samples by a clock that jumps back and forth by a day")

	echoes atomic.Int64
)

func main() {
	flag.Parse()
	if *serve != "" {
		log.Fatal(echo(*serve))
	}
	broker, err := url.Parse(os.Getenv("SOAK_BROKER"))
	if err != nil {
		log.Fatal(err)
	}
	// A small heap is full at once, so resident memory is level within a short test.
	debug.SetGCPercent(5)
	for range *files {
		if _, err := syscall.Dup(0); err != nil {
			log.Fatal(err)
		}
	}
	for range *connections {
		go func() {
			for {
				talk(broker.Host)
				time.Sleep(*backoff)
			}
		}()
	}
	day := 24 * time.Hour
	for at := range time.Tick(*every) {
		if *stepping {
			at, day = at.Add(day), -day
		}
		if n := echoes.Load(); n > 0 {
			fmt.Printf("{\"at\":%q,\"published\":%d,\"consumed\":%d}\n", at.Format(time.RFC3339Nano), n, n)
		}
	}
}

// talk uses one connection until it breaks.
func talk(address string) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer conn.Close()
	for message := []byte{'x'}; ; time.Sleep(50 * time.Millisecond) {
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		if _, err := conn.Write(message); err != nil {
			return
		}
		if _, err := io.ReadFull(conn, message); err != nil {
			return
		}
		echoes.Add(1)
	}
}

func echo(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println("listening")
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			defer conn.Close()
			_, _ = io.Copy(conn, conn)
		}()
	}
}
