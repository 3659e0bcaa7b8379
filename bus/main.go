package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/soakctl/soakctl/bus/event"
)

// Handoff is what soakctl writes to a stage's standard input. It then holds the
// pipe open, and the stage exits when the pipe closes.
type Handoff struct {
	Access Access      `json:"access"`
	Seat   Seat        `json:"seat"`
	Owner  int         `json:"owner"`
	Plan   *event.Plan `json:"plan,omitempty"`
}

// Pulse is how often a stage writes a byte to its standard output, to show that it runs.
const Pulse = 500 * time.Millisecond

// grace is how long a stage may take to wind up once soakctl has gone.
const grace = 2 * time.Second

var errDismissed = errors.New("soakctl has gone")

// Main is the whole of a stage's main function.
func Main(name event.Stage, build func(Env) Stage) {
	if len(os.Args) == 2 && os.Args[1] == "--version" {
		fmt.Println(Identity(name))
		return
	}
	var handoff Handoff
	if len(os.Args) > 1 || term.IsTerminal(int(os.Stdin.Fd())) || json.NewDecoder(os.Stdin).Decode(&handoff) != nil {
		fmt.Fprintf(os.Stderr, "%s is a stage of a soak, and soakctl starts it: see `soakctl help`\n", Program(name))
		os.Exit(2)
	}
	// Only soakctl decides what Ctrl-C means. The signals are caught rather than
	// ignored, because the loads would inherit their being ignored.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP, syscall.SIGPIPE)

	ctx, dismiss := context.WithCancelCause(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		dismiss(errDismissed)
		time.Sleep(grace)
		os.Exit(0)
	}()
	go func() {
		for range time.Tick(Pulse) {
			_, _ = os.Stdout.Write([]byte{'.'})
		}
	}()
	if err := Serve(ctx, handoff, name, build); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	<-ctx.Done()
}
