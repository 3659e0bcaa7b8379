package main

import (
	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/cmd/internal/replay"
)

func replayCommand() *cli.Command {
	return &cli.Command{
		Name:      "replay",
		Usage:     "judge an event log, an AceMQ .tsv or a cMCP .csv again",
		ArgsUsage: "FILE",
		Description: "Starts no server and no load. Flags and -f change the limits; the rest stay as recorded.\n" +
			"Files are written only with --report-dir or --junit.",
		Flags: withSettings([]cli.Flag{fileFlag, quietFlag, jsonFlag}, limitSettings, outputSettings),
		Action: func(c *cli.Context) error {
			args, err := operands(c, 1, 1)
			if err != nil {
				return err
			}
			r, err := limitsRequest(c)
			if err != nil {
				return err
			}
			run, err := replay.Judge(c.Context, args[0], replay.Options{
				Request: r, ReportDir: config.ExpandHome(c.String("report-dir")), JUnit: config.ExpandHome(c.String("junit")),
			})
			if err != nil {
				return err
			}
			if err := printResult(c, run.Fold, run.Verdict, run.Written); err != nil {
				return err
			}
			return exitCode(run.Verdict.Outcome.ExitCode())
		},
	}
}

// limitsRequest leaves the workspace's own soak file out: a log is judged the same in any folder.
func limitsRequest(c *cli.Context) (r config.Request, err error) {
	if r.Flags, err = flagLayer(c); err == nil && c.IsSet(fileFlag.Name) {
		r.File, err = config.Load(c.String(fileFlag.Name))
	}
	return r, err
}
