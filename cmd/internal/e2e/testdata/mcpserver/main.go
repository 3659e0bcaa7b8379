// Command mcpserver is an MCP echo server over stdio that misbehaves on request.
// Given --server, it is a driver of cMCP's kind instead.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

var (
	fault = flag.String("fault", os.Getenv("MCP_FAULT"), "crash, hang, errors, descriptors, memory, threads, step or slow")
	after = flag.Duration("after", 0, "how long it behaves first")
)

type request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ProtocolVersion string
		Arguments       struct{ Text string }
	}
}

func main() {
	flag.Parse()
	settle()
	if *server != "" {
		drive()
		return
	}
	start := time.Now()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var r request
		if json.Unmarshal(lines.Bytes(), &r) != nil || r.ID == nil {
			continue
		}
		result := fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{"tools":{}},"serverInfo":{"name":"echo","version":"1"}}`, r.Params.ProtocolVersion)
		if r.Method == "tools/call" {
			late := time.Since(start) - *after
			if late >= 0 {
				misbehave(late)
			}
			result = fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"isError":%t}`, r.Params.Arguments.Text, late >= 0 && *fault == "errors")
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", r.ID, result)
	}
}

// leaked counts the leaks so far. They follow the clock, so that their rate is known on any machine.
var leaked int

const leakEvery = 50 * time.Millisecond

func misbehave(late time.Duration) {
	switch *fault {
	case "crash":
		log.Fatal("the planted crash")
	case "hang":
		time.Sleep(time.Hour)
	case "slow":
		time.Sleep(250 * time.Millisecond)
	case "step":
		for ; leaked < 5; leaked++ {
			leak("descriptors")
		}
	default:
		for ; leaked < int(late/leakEvery); leaked++ {
			leak(*fault)
		}
	}
}

func leak(what string) {
	switch what {
	case "descriptors":
		_, _ = syscall.Dup(0)
	case "memory":
		touch(512 << 10)
	case "threads":
		go func() {
			runtime.LockOSThread()
			time.Sleep(time.Hour)
		}()
	}
}

func touch(size int) {
	pages, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		log.Fatal(err)
	}
	for i := 0; i < size; i += 4096 {
		pages[i] = 1
	}
}

// settle takes at once what the runtime would take over its first minute, so
// that a run of seconds sees a level process: spare threads, a poller and a full heap.
func settle() {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(10)
	var pinned sync.WaitGroup
	for range 4 {
		pinned.Go(func() {
			runtime.LockOSThread()
			time.Sleep(10 * time.Millisecond)
			runtime.UnlockOSThread()
		})
	}
	pinned.Wait()
	runtime.GC()
	touch(24 << 20)
}
