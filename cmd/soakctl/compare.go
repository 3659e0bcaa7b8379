package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/cmd/internal/replay"
	"github.com/soakctl/soakctl/judge"
	"github.com/soakctl/soakctl/reporter/phrase"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name:      "compare",
		Usage:     "set two runs side by side, and fail if the second is worse",
		ArgsUsage: "A B",
		Description: "A and B are event logs, or any recording that replay takes. Flags and -f change the limits of both.\n" +
			"Exits 1 where B leaks or lags more than A beyond the noise, and 2 where the runs cannot tell.",
		Flags: withSettings([]cli.Flag{fileFlag, jsonFlag}, limitSettings),
		Action: func(c *cli.Context) error {
			paths, err := operands(c, 2, 2)
			if err != nil {
				return err
			}
			r, err := limitsRequest(c)
			if err != nil {
				return err
			}
			var verdicts [2]event.Verdict
			for i, path := range paths {
				run, err := replay.Judge(c.Context, path, replay.Options{Request: r})
				if err != nil {
					return err
				}
				verdicts[i] = *run.Verdict
				fmt.Fprintf(prose(c), "%c  %s: %s\n", 'A'+i, phrase.Plain(path), run.Verdict.Outcome)
			}
			comparison := judge.Compare(verdicts[0], verdicts[1])
			code := writeComparison(prose(c), comparison)
			if c.Bool(jsonFlag.Name) {
				if err := printJSON(comparison); err != nil {
					return err
				}
			}
			return code
		},
	}
}

func writeComparison(out io.Writer, c judge.Comparison) exitCode {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nclient\tfigure\tunit\tA\tB\tB is")
	var worse []string
	for _, row := range c.Rows {
		client, figure := phrase.Plain(row.Client), phrase.Plain(row.Figure)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", client, figure, phrase.Plain(row.Unit), estimate(row.A), estimate(row.B), row.Change)
		if row.Change == judge.Worse {
			worse = append(worse, client+" "+figure)
		}
	}
	_ = table.Flush()
	switch {
	case c.Worse:
		fmt.Fprintf(out, "\nFAILED: B is worse than A in %s\n", phrase.List(worse, 5))
		return 1
	case c.Incomparable != "":
		fmt.Fprintf(out, "\nINCOMPLETE: %s\n", phrase.Plain(c.Incomparable))
		return 2
	default:
		fmt.Fprintln(out, "\nPASSED: B neither leaks nor lags more than A, beyond the noise")
		return 0
	}
}

func estimate(e *judge.Estimate) string {
	if e == nil {
		return phrase.Absent
	}
	text := phrase.Number(e.Value)
	if e.Low != e.High {
		text += fmt.Sprintf(" (%s to %s)", phrase.Number(e.Low), phrase.Number(e.High))
	}
	return strings.TrimSpace(text + " " + string(e.Shape))
}
