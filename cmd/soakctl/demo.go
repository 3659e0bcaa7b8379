package main

import (
	_ "embed"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/server"
	"github.com/soakctl/soakctl/cmd/internal/config"
)

//go:embed demo.yaml
var demoFile []byte

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "soak one healthy and one leaking client, in half a minute",
		Description: "Runs the real stages against a built-in NATS server, and exits 0 if the verdict tells the two clients apart.\n" +
			"Its files are written to a new temporary folder, unless --workspace names one.",
		Flags: withSettings([]cli.Flag{quietFlag, jsonFlag}, placeSettings, outputSettings),
		Action: func(c *cli.Context) error {
			if _, err := operands(c, 0, 0); err != nil {
				return err
			}
			target, err := server.StartTarget()
			if err != nil {
				return err
			}
			defer target.Close()
			plan, err := demoPlan(c, target.URL())
			if err != nil {
				return err
			}
			say := prose(c)
			if !c.Bool(quietFlag.Name) {
				fmt.Fprintln(say, "Two clients lose their connections again and again. One of them leaks a descriptor each time.")
			}
			verdict, err := soak(c, plan)
			if err != nil {
				return err
			}
			if !toldApart(verdict) {
				fmt.Fprintln(say, "\nThe demo went wrong: the verdict should fail the leaky client for its descriptors, and only that client.")
				return exitCode(1)
			}
			fmt.Fprintln(say, "\nThe demo worked: the leaky client failed and the healthy one did not.\nNow soak your own: soakctl run --fast -- PROGRAM")
			return nil
		},
	}
}

func demoPlan(c *cli.Context, target string) (*event.Plan, error) {
	if !c.IsSet("workspace") {
		dir, err := os.MkdirTemp("", "soakctl-demo-")
		if err == nil {
			err = c.Set("workspace", dir)
		}
		if err != nil {
			return nil, err
		}
	}
	file, err := config.Parse("the demo", fmt.Appendf(slices.Clone(demoFile), "broker: %s\nclients: [healthy, leaky]\n", target))
	if err != nil {
		return nil, err
	}
	flags, err := flagLayer(c)
	if err != nil {
		return nil, err
	}
	return config.Request{File: file, Flags: flags}.Plan()
}

func toldApart(verdict *event.Verdict) bool {
	caught := false
	for _, f := range verdict.Findings {
		if f.Status == event.StatusFailed {
			if f.Client != "leaky" {
				return false
			}
			caught = caught || f.Kind == event.Descriptors
		}
	}
	return caught
}
