// Package cli is the command line of soak-load, and its table of drivers. It
// reads and writes no events.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/soakctl/soakctl/bus/statedir"
	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/control"
	"github.com/soakctl/soakctl/launcher/load/param"
	"github.com/soakctl/soakctl/launcher/load/scenario"
)

const usage = `Usage: soakctl load [flags] COMMAND [key=value...] [COMMAND [key=value...]]...

Commands, done in order:
  run key=value...        start an activity and wait for its end
  start key=value...      start an activity and go on
  set ALIAS key=value...  change threads or rate
  stop ALIAS              stop an activity
  await ALIAS             wait for an activity's end
  status [ALIAS]          show one activity, or all
  waitmillis N            pause (also: wait ms=N, wait 2s)
Where nothing is started, they reach the activities of other processes in this workspace.

  drivers [NAME...]       list the drivers and their parameters
  check ...               check parameters or a whole scenario, and start nothing

Flags:
  --workspace DIR   the workspace (default: the current folder)
  --state DIR       the state folder (default: .chaos in the workspace)
  --json            print a status as JSON

Examples:
  soakctl load run driver=diag cycles=0..1M threads=4
  soakctl load start driver=amqp alias=a url=amqp://localhost rate=2000 waitmillis 5000 set a threads=8 waitmillis 5000 stop a
`

// activityVariable holds an activity's parameters as a JSON map, which keeps its passwords out of the argv.
const activityVariable = "SOAK_ACTIVITY"

// Main runs soak-load and returns its exit code: 0, 1 if an activity failed, or 2 if it could not run.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// With this, a closed output is a failed write, and the activities are stopped in good order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	err := run(ctx, args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Print(usage)
		return 0
	}
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "soak-load:", load.Printable(err.Error()))
	if errors.Is(err, scenario.ErrFailed) {
		return 1
	}
	return 2
}

func run(ctx context.Context, args []string) error {
	o, err := control.ParseFlags(args)
	if err != nil {
		return err
	}
	registry, err := load.NewRegistry(drivers...)
	if err != nil {
		return err
	}
	if len(o.Words) == 0 {
		fmt.Fprint(os.Stderr, usage)
		return errors.New("name a command")
	}
	words, onlyCheck := o.Words, o.Words[0] == "check"
	switch words[0] {
	case "help":
		return flag.ErrHelp
	case "drivers":
		return listDrivers(os.Stdout, registry, words[1:])
	case "check":
		if words = words[1:]; len(words) == 0 || strings.ContainsAny(words[0], "={") {
			words = append([]string{scenario.Run}, words...)
		}
	}
	script, err := readScript(words)
	if err != nil {
		return err
	}
	if !onlyCheck && !slices.ContainsFunc(script, scenario.Command.Starts) {
		return remote(ctx, o, script)
	}

	around := load.Surroundings{Client: os.Getenv("SOAK_CLIENT"), Broker: os.Getenv("SOAK_BROKER"), Stderr: os.Stderr}
	s, err := scenario.Plan(script, registry, around)
	if err != nil || onlyCheck {
		return err
	}
	if around.Client == "" {
		lock, err := statedir.ShareLock(o.StateDir())
		if err != nil {
			return err
		}
		defer lock.Release()
	}
	return s.Run(ctx, scenario.Options{StateDir: o.StateDir(), Samples: os.Stdout, Terminal: term.IsTerminal(int(os.Stderr.Fd()))})
}

// readScript parses the words. An activity without parameters takes them from the environment, where no child will find them.
func readScript(words []string) ([]scenario.Command, error) {
	activity := os.Getenv(activityVariable)
	if err := os.Unsetenv(activityVariable); err != nil {
		return nil, err
	}
	script, err := scenario.Parse(words)
	for i, c := range script {
		if c.Starts() && len(c.Values) == 0 && activity != "" {
			if script[i].Values, err = param.ParseJSON(activity); err != nil {
				return nil, fmt.Errorf("%s is %w", activityVariable, err)
			}
		}
	}
	return script, err
}
