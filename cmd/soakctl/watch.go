package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/statedir"
	"github.com/soakctl/soakctl/bus/subscriber"
)

func watchCommand() *cli.Command {
	return &cli.Command{
		Name:        "watch",
		Usage:       "follow the soak that is running in this workspace, from its first event",
		Description: "Exits as the run does. Leaving does not disturb the run.",
		Flags: withSettings([]cli.Flag{
			fileFlag, &cli.BoolFlag{Name: "json", Usage: "print the events, one a line", DisableDefaultText: true},
		}, placeSettings),
		Action: func(c *cli.Context) error {
			plan, err := workspacePlan(c)
			if err != nil {
				return err
			}
			run, err := statedir.Running(plan.StateDir)
			if err != nil {
				return fmt.Errorf("%w; `soakctl replay LOG` shows a finished one", err)
			}
			var verdict *event.Verdict
			var stopped error
			raw := c.Bool("json")
			show := newShow(c, !raw)
			err = subscriber.Follow(c.Context, plan.StateDir, run, func(e event.Event) error {
				switch data := e.Data.(type) {
				case *event.Verdict:
					verdict = data
				case *event.Abort:
					stopped = errors.New("the run ended without a verdict: " + data.Reason)
				}
				if raw {
					return printEvent(e)
				}
				show.add(e)
				return nil
			})
			show.close()
			if err = cmp.Or(err, stopped); err != nil || verdict == nil {
				return cmp.Or(err, errors.New("the run ended without a verdict"))
			}
			if !raw {
				err = printSummary(c, show.fold, verdict, show.written)
			}
			return cmp.Or[error](err, exitCode(verdict.Outcome.ExitCode()))
		},
	}
}

func printEvent(e event.Event) error {
	line, err := event.Encode(e)
	if err == nil {
		_, err = os.Stdout.Write(append(line, '\n'))
	}
	return err
}
