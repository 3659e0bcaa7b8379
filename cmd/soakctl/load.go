package main

import (
	"os"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/cmd/internal/conductor"
)

func loadCommand() *cli.Command {
	return &cli.Command{
		Name:            "load",
		Usage:           "run the load engine (see `soakctl load help`)",
		SkipFlagParsing: true,
		HideHelp:        true,
		// The engine takes this process's place, so that a soak of it measures the engine alone.
		Action: func(c *cli.Context) error {
			engine, err := conductor.Beside("soak-load")
			if err != nil {
				return err
			}
			return syscall.Exec(engine, append([]string{engine}, c.Args().Slice()...), os.Environ())
		},
	}
}
