package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/cmd/internal/conductor"
	"github.com/soakctl/soakctl/launcher"
)

func loadsCommand() *cli.Command {
	flags := func(own ...cli.Flag) []cli.Flag {
		return withSettings(append(own, fileFlag), placeSettings, clientSettings)
	}
	return &cli.Command{
		Name:   "loads",
		Usage:  "start, list or stop the clients without a soak",
		Action: unknownCommand,
		Subcommands: []*cli.Command{
			{Name: "up", Usage: "adopt or start each client, and wait until it is ready", Flags: flags(), Action: loadsUp},
			{Name: "status", Usage: "list each client with its latest rates", Flags: flags(jsonFlag), Action: loadsStatus},
			{Name: "down", Usage: "stop each client that has a pid file", Flags: flags(), Action: loadsDown},
		},
	}
}

func loadsUp(c *cli.Context) error {
	if _, err := operands(c, 0, 0); err != nil {
		return err
	}
	r, err := request(c)
	if err != nil {
		return err
	}
	plan, err := r.Loads()
	if err != nil {
		return err
	}
	if _, err := conductor.FindPrograms(c.Context, event.Launcher); err != nil {
		return err
	}
	return launcher.Up(c.Context, plan, func(load event.Started) {
		how := "started"
		if load.Adopted {
			how = "already running"
		}
		fmt.Printf("%s: %s, pid %d\n", load.Client, how, load.PID)
	})
}

func loadsStatus(c *cli.Context) error {
	plan, err := workspacePlan(c)
	if err != nil {
		return err
	}
	status := launcher.Status(plan)
	if c.Bool(jsonFlag.Name) {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		return out.Encode(status)
	}
	figure := func(value *float64, unit string) string {
		if value == nil {
			return "-"
		}
		return fmt.Sprintf("%.1f%s", *value, unit)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "client\tstate\tpid\tlast sample\tpublished\tconsumed")
	for _, client := range status.Clients {
		state, pid := "stopped", "-"
		if client.Running {
			state, pid = "running", strconv.Itoa(*client.PID)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", client.Client, state, pid,
			figure(client.LastSampleAgeSeconds, " s ago"), figure(client.PublishRate, "/s"), figure(client.ConsumeRate, "/s"))
	}
	return table.Flush()
}

func loadsDown(c *cli.Context) error {
	plan, err := workspacePlan(c)
	if err != nil {
		return err
	}
	results, err := launcher.Down(c.Context, plan)
	for _, result := range results {
		fmt.Println(result)
	}
	return err
}
