package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/cmd/internal/config"
)

//go:embed init.yaml
var firstFile []byte

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "write a commented soak file to edit",
		ArgsUsage: "[FILE]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "file", Aliases: []string{"f"}, Usage: "the `FILE` to write (default: soak.yaml in the workspace)"},
			&cli.StringFlag{Name: "workspace", Usage: "the workspace `DIR` (default: the current one)"},
		},
		Action: func(c *cli.Context) error {
			args, err := operands(c, 0, 1)
			if err != nil {
				return err
			}
			path := cmp.Or(append(args, c.String("file"), filepath.Join(c.String("workspace"), config.DefaultFile))...)
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, os.ErrExist) {
				return fmt.Errorf("%s exists already: edit it, or name another file", path)
			}
			if err != nil {
				return err
			}
			_, err = file.Write(firstFile)
			if err = errors.Join(err, file.Close()); err != nil {
				return err
			}
			fmt.Printf("Wrote %s. Put your own broker and command in it, then run: soakctl run -f %s\n", path, path)
			return nil
		},
	}
}
