package control

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/soakctl/soakctl/bus/statedir"
)

// Flags are the load engine's command line: its flags, and the words of its scenario.
type Flags struct {
	Workspace, State string
	JSON             bool
	Words            []string
}

// ParseFlags takes the flags from anywhere among the words.
func ParseFlags(args []string) (Flags, error) {
	var f Flags
	flags := flag.NewFlagSet("soakctl load", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&f.Workspace, "workspace", "", "")
	flags.StringVar(&f.State, "state", "", "")
	flags.BoolVar(&f.JSON, "json", false, "")
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return f, fmt.Errorf("%w: see soakctl load --help", err)
		}
		if args = flags.Args(); len(args) > 0 {
			f.Words, args = append(f.Words, args[0]), args[1:]
		}
	}
	if info, err := os.Stat(cmp.Or(f.Workspace, ".")); err != nil || !info.IsDir() {
		return f, fmt.Errorf("the workspace %s is not a folder", f.Workspace)
	}
	if f.Workspace == "" && f.State == "" {
		f.State = os.Getenv("SOAK_STATE")
	}
	return f, nil
}

// StateDir is the folder that holds the activities' sockets.
func (f Flags) StateDir() string {
	if filepath.IsAbs(f.State) {
		return f.State
	}
	return filepath.Join(f.Workspace, cmp.Or(f.State, statedir.Default))
}
