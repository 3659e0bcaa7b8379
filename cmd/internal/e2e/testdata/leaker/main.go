// Command leaker talks to an echo server, reconnects when it is cut off, and
// grows in the way that its argument names.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	every   = flag.Int("every", 1, "grow at one reconnection in so many")
	each    = flag.Int("each", 1, "grow so many times at once")
	limit   = flag.Int("limit", 0, "stop growing after so many times")
	idle    = flag.Duration("idle", 0, "how long a thread of the pool lives")
	period  = flag.Duration("sample", 30*time.Millisecond, "the time between sample lines")
	gauges  = flag.Bool("gauges", false, "put the number of goroutines in the sample lines")
	metrics = flag.String("metrics", "", "serve the number of goroutines to Prometheus at this address")

	echoes atomic.Int64
	// kept hides what is leaked from the collector.
	kept []any
)

// growths are called at a reconnection. Two of them grow by other means.
var growths = map[string]func(){
	"":           func() {},
	"handshakes": func() {},
	"clock":      func() {},
	"files":      func() { kept = append(kept, open()) },
	"goroutines": func() { go time.Sleep(time.Hour) },
	"threads":    func() { go occupyThread(time.Hour) },
	"pool":       func() { go occupyThread(*idle) },
	"children":   startChild,
	"memory":     touchMemory,
	"garbage":    leaveToCollector,
}

func main() {
	flag.Parse()
	broker, err := url.Parse(os.Getenv("SOAK_BROKER"))
	check(err)
	grow, known := growths[flag.Arg(0)]
	if !known {
		log.Fatalf("no growth is called %q", flag.Arg(0))
	}
	// A small heap is full at once, so resident memory is level within a short test.
	debug.SetGCPercent(5)
	switch flag.Arg(0) {
	case "garbage":
		debug.SetGCPercent(-1)
	case "clock":
		go loseWithTime()
	}
	if *metrics != "" {
		go serveMetrics()
	}
	go sample()
	for reconnections := 1; ; reconnections++ {
		connectAndTalk(broker.Host)
		if reconnections%*every == 0 && (*limit == 0 || reconnections / *every <= *limit) {
			for range *each {
				grow()
			}
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// connectAndTalk returns once a connection has worked and then broken.
func connectAndTalk(address string) {
	for leaks := flag.Arg(0) == "handshakes"; ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.DialTimeout("tcp", address, time.Second)
		if err != nil {
			continue
		}
		worked, err := talk(conn)
		if leaks && !worked && !errors.Is(err, os.ErrDeadlineExceeded) {
			kept, leaks = append(kept, conn), false
			continue
		}
		if _ = conn.Close(); worked {
			return
		}
	}
}

func talk(conn net.Conn) (worked bool, err error) {
	for message := []byte{'x'}; ; time.Sleep(10 * time.Millisecond) {
		_ = conn.SetDeadline(time.Now().Add(500 * time.Millisecond))
		if _, err := conn.Write(message); err != nil {
			return worked, err
		}
		if _, err := io.ReadFull(conn, message); err != nil {
			return worked, err
		}
		worked = true
		echoes.Add(1)
	}
}

func sample() {
	for range time.Tick(*period) {
		if *gauges {
			fmt.Printf("{\"published\":%d,\"gauges\":{\"goroutines\":%d}}\n", echoes.Load(), runtime.NumGoroutine())
		} else {
			fmt.Printf("{\"published\":%d}\n", echoes.Load())
		}
	}
}

func serveMetrics() {
	server := http.Server{Addr: *metrics, ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "# TYPE go_goroutines gauge\ngo_goroutines %d\n", runtime.NumGoroutine())
	})}
	check(server.ListenAndServe())
}

func open() *os.File {
	file, err := os.Open(os.DevNull)
	check(err)
	return file
}

func loseWithTime() {
	for range time.Tick(250 * time.Millisecond) {
		kept = append(kept, open())
	}
}

// occupyThread holds a thread, which ends with the goroutine that locked it.
func occupyThread(life time.Duration) {
	runtime.LockOSThread()
	if runtime.GOOS == "linux" {
		check(os.WriteFile("/proc/thread-self/comm", []byte("pool-worker"), 0))
	}
	time.Sleep(life)
}

func startChild() { check(exec.Command("sleep", "600").Start()) }

func touchMemory() {
	pages, err := syscall.Mmap(-1, 0, 96<<10, syscall.PROT_WRITE|syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	check(err)
	for i := range pages {
		pages[i] = 1
	}
}

var dropped int

// leaveToCollector drops two open files, and collects at every sixth call.
func leaveToCollector() {
	open()
	open()
	if dropped++; dropped%6 == 0 {
		runtime.GC()
	}
}
