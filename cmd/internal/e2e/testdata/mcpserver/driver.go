package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"
)

var (
	server   = flag.String("server", "", "the server to start and call")
	duration = flag.Float64("duration", 120, "seconds to run")
	interval = flag.Float64("sample-interval", 5, "seconds between rows")
	churn    = flag.Bool("churn", false, "replace the server every 15 seconds")
)

// drive prints cMCP's CSV, with no figures of the processes: soakctl must read
// those itself. Like cMCP's drivers, it exits 0 even when it gives up.
func drive() {
	fmt.Println("elapsed_s,parent_rss_kb,parent_fd,parent_threads,child_rss_kb,child_fd,child_threads,calls,p50_us,p99_us")
	s := open()
	defer func() { s.close() }()
	var micros []int64
	for start, row := time.Now(), time.Now(); time.Since(start).Seconds() < *duration; time.Sleep(5 * time.Millisecond) {
		sent := time.Now()
		fmt.Fprintln(s.in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hello"}}}`)
		if !s.out.Scan() {
			log.Print("the server is gone")
			return
		}
		micros = append(micros, time.Since(sent).Microseconds())
		if time.Since(row).Seconds() >= *interval {
			slices.Sort(micros)
			n := len(micros)
			fmt.Printf("%.0f,1,1,1,1,1,1,%d,%d,%d\n", time.Since(start).Seconds(), n, micros[n/2], micros[n*99/100])
			micros, row = micros[:0], time.Now()
		}
		if *churn && time.Since(s.began) >= 15*time.Second {
			s.close()
			s = open()
		}
	}
}

type session struct {
	cmd   *exec.Cmd
	in    io.WriteCloser
	out   *bufio.Scanner
	began time.Time
}

func open() session {
	cmd := exec.Command(*server)
	cmd.Stderr = os.Stderr
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	return session{cmd, in, bufio.NewScanner(out), time.Now()}
}

func (s session) close() {
	_ = s.in.Close()
	_ = s.cmd.Wait()
}
