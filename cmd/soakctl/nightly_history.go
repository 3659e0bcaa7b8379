package main

import (
	"encoding/json"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/cmd/internal/nightly"
)

func historyCommand() *cli.Command {
	return &cli.Command{
		Name:  "history",
		Usage: "list the nights, each leg's result, and the figures that creep",
		Flags: withSettings([]cli.Flag{fileFlag, nightDirFlag, jsonFlag}, placeSettings),
		Action: func(c *cli.Context) error {
			if _, err := operands(c, 0, 0); err != nil {
				return err
			}
			// A flag may also stand before the word "history".
			for _, name := range c.Lineage()[1].LocalFlagNames() {
				if !c.IsSet(name) {
					_ = c.Set(name, c.Lineage()[1].String(name))
				}
			}
			night, err := nightSettings(c)
			if night.Dir == "" {
				return err
			}
			history, err := nightly.ReadHistory(night.Dir)
			if err != nil {
				return err
			}
			if c.Bool(jsonFlag.Name) {
				return printJSON(history)
			}
			return history.Write(os.Stdout)
		},
	}
}

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
