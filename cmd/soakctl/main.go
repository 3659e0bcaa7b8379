// Command soakctl finds the leaks and hangs that clients develop when their
// connections fail again and again, or when they run for hours.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/bus"
)

func newApp() *cli.App {
	app := &cli.App{
		Name:    "soakctl",
		Usage:   "find the leaks and hangs that clients develop when their connections keep failing",
		Version: bus.Build(),
		Description: "Start with `soakctl demo`, then soak your own program with `soakctl run -- PROGRAM`.\n" +
			"Exit codes: 0 passed, 1 failed, 2 could not run or was stopped.",
		Commands: []*cli.Command{
			demoCommand(),
			initCommand(),
			runCommand(),
			replayCommand(),
			compareCommand(),
			nightlyCommand(),
			watchCommand(),
			consoleCommand(),
			loadsCommand(),
			loadCommand(),
			agentCommand(),
			versionCommand(),
			completionCommand(),
			offersCommand(),
		},
		Action:       unknownCommand,
		OnUsageError: usageError,
		// main picks the exit code.
		ExitErrHandler: func(*cli.Context, error) {},
	}
	setUsageErrors(app.Commands)
	return app
}

// exitCode ends soakctl with a code, and has nothing more to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit %d", int(c)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	// Output that has lost its reader must not end a run before its loads are stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	app := newApp()
	err := app.RunContext(ctx, flagsFirst(app.Commands, os.Args))
	stop()
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "soakctl:", printable(err.Error()))
		os.Exit(2)
	}
}

// stopSignals leaves out a hang-up that nohup has told us to ignore.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}
