// Package keeper is the parent of the loads of one start. It builds and starts
// them, records how they end, bounds their output, stops one that is about to
// exhaust the machine, and stops them all when it gets TERM or its owner dies.
//
// It is not on the bus: it writes a journal, which the launcher turns into
// started and exited events.
package keeper

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/soakctl/soakctl/launcher/journal"
	"github.com/soakctl/soakctl/sampler/proc"
)

// Name is the keeper's name in the process table.
const Name = "soak-keeper"

// journalFD is the descriptor on which the keeper inherits its journal.
const journalFD = 3

// Orders is what the keeper reads from its standard input.
type Orders struct {
	Owner proc.ID
	// Outlive lets the loads run on when Owner dies.
	Outlive bool
	Limits  Limits
	Loads   []Order
}

// Order says how to make one load.
type Order struct {
	Client string
	Dir    string
	// Env is laid over the keeper's environment, as NAME=value.
	Env            []string
	Build, Command []string
	// Digest is recorded with the load, for whoever comes to adopt it.
	Digest string
	// BuildLog, Output and PIDFile are absolute paths.
	BuildLog, Output, PIDFile string
}

// Start runs program as a detached keeper that writes a new journal at path.
func Start(program, path string, orders Orders) error {
	file, err := journal.Create(path)
	if err != nil {
		return fmt.Errorf("cannot write in the state folder: %w", err)
	}
	defer file.Close()
	cmd := &exec.Cmd{
		Path: program, Args: []string{Name}, Dir: "/",
		ExtraFiles:  []*os.File{file},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot start the loads' keeper: %w", err)
	}
	// A keeper that gets only part of its orders starts nothing.
	err = json.NewEncoder(pipe).Encode(orders)
	_ = pipe.Close()
	go func() { _ = cmd.Wait() }()
	if err != nil {
		return fmt.Errorf("%s did not take its orders: %w", program, err)
	}
	return nil
}
