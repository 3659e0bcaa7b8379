package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/cmd/internal/nightly"
)

var nightDirFlag = &cli.StringFlag{
	Name: "dir", Category: placeSettings.heading, TakesFile: true,
	Usage: "the `DIR` that holds the dated folders (default: $SOAK_NIGHTLY_DIR, nightly.dir, ~/.cmcp-soak)",
}

func nightlyCommand() *cli.Command {
	return &cli.Command{
		Name:  "nightly",
		Usage: "rebuild, then run soaks one after another into a dated folder",
		Description: "Runs the legs of the soak file's nightly section, or those of a cMCP checkout. Flags apply to every leg.\n" +
			"Leaves PASSED and exits 0, or leaves FAILED and exits 1, whatever went wrong.",
		Flags: withSettings(append(busFlags(), fileFlag, nightDirFlag,
			&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print nothing unless the night fails", DisableDefaultText: true},
		), placeSettings, scheduleSettings, limitSettings),
		Subcommands: []*cli.Command{historyCommand()},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return fmt.Errorf("nightly takes no %q: name a file with -f, or see `soakctl nightly history`", c.Args().First())
			}
			status, err := runNight(c)
			if err != nil {
				fmt.Fprintln(os.Stderr, "soakctl:", printable(err.Error()))
			}
			if status != nightly.Passed {
				return exitCode(1)
			}
			return nil
		},
	}
}

func runNight(c *cli.Context) (nightly.Status, error) {
	night, refusal := nightSettings(c)
	if night.Dir == "" {
		return nightly.Failed, refusal
	}
	options := nightly.Options{Out: os.Stdout, Bus: outsideBus(c), Refusal: refusal}
	if c.Bool("quiet") {
		options.Out = io.Discard
	}
	status, err := nightly.Run(c.Context, night, options)
	if status == nightly.Failed && c.Bool("quiet") {
		err = cmp.Or(err, refusal, fmt.Errorf("the night failed: see the latest log.txt in %s", night.Dir))
	}
	return status, err
}

// nightSettings gives the folder even with an error, wherever that is beyond
// doubt, so that a broken file does not leave a night without its marker.
func nightSettings(c *cli.Context) (config.Night, error) {
	var dir config.Layer
	if c.IsSet(nightDirFlag.Name) {
		if c.String(nightDirFlag.Name) == "" {
			return config.Night{}, errors.New("--dir is empty")
		}
		var err error
		if dir, err = config.Set("--dir", "nightly.dir", c.String(nightDirFlag.Name)); err != nil {
			return config.Night{}, err
		}
	}
	r, unread := request(c)
	if unread != nil && !dir.Has("nightly") && os.Getenv(config.NightDirVariable) == "" {
		return config.Night{}, unread
	}
	r.Flags = config.Merge(r.Flags, dir)
	if unread != nil {
		r.File = config.Layer{}
	}
	night, err := r.Night()
	if unread != nil {
		night.Legs = nil
	}
	return night, cmp.Or(unread, err)
}
