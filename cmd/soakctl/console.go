package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/reporter/console"
)

// studioWorkspace is how AceMQ's studio is pointed at a workspace.
const studioWorkspace = "ACEMQ_STUDIO_DRILL_WORKSPACE"

func consoleCommand() *cli.Command {
	reports := settingGroup{placeSettings.heading, []setting{{"report-dir", "reportDir", "the `DIR` of the reports (default: reports)"}}}
	return &cli.Command{
		Name:  "console",
		Usage: "serve a web page that starts, shows and judges this workspace's soaks",
		Description: "Prints a URL with a secret in it. Whoever has that URL can start the workspace's clients.\n" +
			"Without --workspace, " + studioWorkspace + " names it. A soak goes on when the console ends.",
		Flags: withSettings([]cli.Flag{
			fileFlag, &cli.StringFlag{Name: "listen", Usage: "listen on `HOST:PORT` (default: loopback, on the last console's port or a free one)"},
		}, placeSettings, reports),
		Action: serveConsole,
	}
}

func serveConsole(c *cli.Context) error {
	if _, err := operands(c, 0, 0); err != nil {
		return err
	}
	if dir := os.Getenv(studioWorkspace); dir != "" && !c.IsSet("workspace") {
		if err := c.Set("workspace", dir); err != nil {
			return err
		}
	}
	r, err := request(c)
	if err != nil {
		return err
	}
	places, err := r.Places()
	if err != nil {
		return err
	}
	door, err := console.Open(places.StateDir, c.String("listen"))
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "The console of %s, until Ctrl-C:\n", printable(places.Workspace))
	fmt.Println(door.URL())
	if door.Exposed() {
		fmt.Fprintln(os.Stderr, "Other machines can reach it, and its traffic is not encrypted: prefer an SSH tunnel to loopback.")
	}
	w := consoleWorkspace{Places: places, file: c.String(fileFlag.Name)}
	return console.Serve(c.Context, door, console.Workspace{
		Dir: places.Workspace, StateDir: places.StateDir, ReportDir: places.ReportDir,
		Soaks: w, Judge: consoleJudge{}, Loads: w.loads, Nights: func(context.Context) (console.Nights, error) { return w.nights() },
	})
}

// consoleWorkspace reads the soak file afresh for each request, but keeps the folders that it began with.
type consoleWorkspace struct {
	config.Places
	file string
}

// choice is a flag of `soakctl run` with its value.
type choice struct {
	flag, value string
}

func (w consoleWorkspace) choices(own ...choice) []choice {
	return append([]choice{{"workspace", w.Workspace}, {"state", w.StateDir}, {"report-dir", w.ReportDir}}, own...)
}

func (w consoleWorkspace) request(own ...choice) (config.Request, error) {
	flags, err := layerOf(w.choices(own...))
	if err != nil {
		return config.Request{}, err
	}
	return config.Request{Flags: flags}.WithFile(w.file)
}

func layerOf(choices []choice) (config.Layer, error) {
	var layers []config.Layer
	for _, group := range settingGroups {
		for _, s := range group.settings {
			at := slices.IndexFunc(choices, func(c choice) bool { return c.flag == s.flag })
			if at < 0 {
				continue
			}
			layer, err := config.Set("the form", s.key, choices[at].value)
			if err != nil {
				return layer, err
			}
			layers = append(layers, layer)
		}
	}
	return config.Merge(layers...), nil
}
