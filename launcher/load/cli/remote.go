package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/control"
	"github.com/soakctl/soakctl/launcher/load/scenario"
)

// remote does a script that starts nothing, on the activities of other processes.
func remote(ctx context.Context, o control.Flags, script []scenario.Command) error {
	for _, c := range script {
		var err error
		switch {
		case c.Verb == scenario.Wait:
			load.Pause(ctx, c.Pause)
			err = ctx.Err()
		case c.Alias == "":
			err = showAll(ctx, o)
		default:
			err = ask(ctx, o, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func ask(ctx context.Context, o control.Flags, c scenario.Command) error {
	status, err := control.Ask(ctx, o.StateDir(), c.Alias, control.Request{Verb: c.Verb, Changes: c.Values})
	if err != nil {
		return err
	}
	if c.Verb == control.Await && status.State == load.Failed {
		return fmt.Errorf("%w: %s: %s", scenario.ErrFailed, status.Alias, status.Error)
	}
	return show(o, status)
}

func showAll(ctx context.Context, o control.Flags) error {
	all, err := control.List(ctx, o.StateDir())
	if err != nil {
		return err
	}
	if len(all) == 0 {
		fmt.Fprintf(os.Stderr, "%v in %s\n", control.ErrNotRunning, o.StateDir())
	}
	for _, status := range all {
		if err := show(o, status); err != nil {
			return err
		}
	}
	return nil
}

func show(o control.Flags, status load.Status) error {
	if o.JSON {
		return json.NewEncoder(os.Stdout).Encode(status)
	}
	_, err := fmt.Print(scenario.Describe(status))
	return err
}
