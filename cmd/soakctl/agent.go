package main

import (
	"errors"
	"log/slog"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/cmd/internal/conductor"
	"github.com/soakctl/soakctl/cmd/internal/config"
)

func agentCommand() *cli.Command {
	return &cli.Command{
		Name:        "agent",
		Usage:       "run this machine's clients for soaks that are conducted elsewhere",
		Description: "An agent starts only the clients that its own file defines. It serves one run at a time, until it is stopped.",
		Flags: withSettings(append(busFlags(), fileFlag,
			&cli.StringFlag{Name: "name", Usage: "the `HOST` name by which launch.<client>.host places a client here"},
		), placeSettings),
		Action: func(c *cli.Context) error {
			access, name := outsideBus(c), c.String("name")
			if access == nil || name == "" || !c.IsSet(fileFlag.Name) || c.Args().Present() {
				return errors.New("usage: soakctl agent --bus URL --name HOST -f FILE")
			}
			if err := config.CheckHost(name); err != nil {
				return err
			}
			r, err := request(c)
			if err != nil {
				return err
			}
			// A mistake in the file shows now, not at the first run.
			if _, err := r.Loads(); err != nil {
				return err
			}
			agent := &conductor.Agent{
				Name: name, Access: *access, Log: slog.New(slog.NewTextHandler(os.Stderr, nil)),
				Plan: func(run *event.Plan) (*event.Plan, error) { return r.AgentPlan(name, run) },
			}
			return agent.Serve(c.Context)
		},
	}
}
