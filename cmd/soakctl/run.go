package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/cmd/internal/conductor"
	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/sampler/proc"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Aliases:   []string{"endurance"},
		Usage:     "soak clients and give a verdict",
		ArgsUsage: "[-- PROGRAM [ARGUMENT...]]",
		Description: "Soaks one program, one running process (--pid), or the clients of a soak file:\n" +
			"the one that -f names, or else soak.yaml in the workspace.",
		Flags: withSettings(append(busFlags(), fileFlag, quietFlag, jsonFlag,
			&cli.IntFlag{Name: "pid", Category: clientSettings.heading, Usage: "soak the running process `PID`", DefaultText: "none"},
			&cli.StringFlag{Name: "name", Category: clientSettings.heading, Usage: "the `NAME` of that program or process (default: the program's)"},
		), settingGroups...),
		Action: func(c *cli.Context) error {
			r, err := runRequest(c)
			if err != nil {
				return err
			}
			plan, err := r.Plan()
			if err != nil {
				return err
			}
			verdict, err := soak(c, plan)
			if err != nil {
				return err
			}
			return exitCode(verdict.Outcome.ExitCode())
		},
	}
}

func runRequest(c *cli.Context) (r config.Request, err error) {
	before, command := splitAtDashes(c)
	file := c.String(fileFlag.Name)
	switch {
	case len(before) == 1 && file == "" && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(before[0])):
		file = before[0]
	case len(before) > 0:
		return r, errors.New("a program to soak comes after two dashes: soakctl run [options] -- PROGRAM [ARGUMENT...]")
	case command != nil && len(command) == 0:
		return r, errors.New("no program follows the two dashes")
	}
	r = config.Request{Command: command, PID: c.Int("pid"), Name: c.String("name")}
	if c.IsSet("pid") {
		process, err := proc.Find(r.PID)
		if err != nil {
			return r, fmt.Errorf("--pid %d: %w", r.PID, err)
		}
		r.Name = cmp.Or(r.Name, config.NameAfter(process.Name))
	}
	if r.Flags, err = flagLayer(c); err != nil {
		return r, err
	}
	return r.WithFile(file)
}

// soak runs a plan with its progress on show, and prints the result.
func soak(c *cli.Context, plan *event.Plan) (*event.Verdict, error) {
	show := newShow(c, !c.Bool(quietFlag.Name))
	verdict, err := conductor.Run(c.Context, plan, conductor.Options{Bus: outsideBus(c), Watch: show.add})
	show.close()
	if errors.Is(err, conductor.ErrStopped) {
		return nil, fmt.Errorf("%w, so there is no report; the log is %s", err, plan.Files.Log)
	}
	if err != nil {
		return nil, err
	}
	return verdict, printResult(c, show.fold, verdict, show.written)
}
