package main

import (
	"cmp"
	"os"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/launcher"
	"github.com/soakctl/soakctl/launcher/load/control"
)

func loadCommand() *cli.Command {
	return &cli.Command{
		Name:            "load",
		Usage:           "run the load engine (see `soakctl load help`)",
		SkipFlagParsing: true,
		HideHelp:        true,
		// The engine takes this process's place, so that a soak of it measures the engine alone.
		Action: func(c *cli.Context) error {
			engine, err := launcher.Beside("soak-load")
			if err != nil {
				return err
			}
			args := c.Args().Slice()
			return syscall.Exec(engine, slices.Concat([]string{engine}, workspaceState(args), args), os.Environ())
		},
	}
}

// workspaceState points the engine, which reads no soak file, at the state folder that the
// workspace's soaks use. A file that cannot be read starts no soak, and so changes nothing.
func workspaceState(args []string) []string {
	flags, err := control.ParseFlags(args)
	if err != nil || flags.State != "" {
		return nil
	}
	var r config.Request
	if r.Flags, err = config.Set("--workspace", "workspace", cmp.Or(flags.Workspace, ".")); err != nil {
		return nil
	}
	if r, err = r.WithFile(""); err != nil {
		return nil
	}
	places, err := r.Places()
	if err != nil {
		return nil
	}
	return []string{"--state", places.StateDir}
}
