package keeper

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/launcher/journal"
	"github.com/soakctl/soakctl/launcher/tree"
	"github.com/soakctl/soakctl/sampler/proc"
)

// buildTime keeps a build that hangs from holding a run for ever.
const buildTime = time.Hour

var errHalted = errors.New("the launch was stopped")

// launch runs the builds one by one, as they may share files, and then starts every load.
func (k *keeper) launch(ctx context.Context, orders []Order) *journal.Failure {
	for _, order := range orders {
		if len(order.Build) == 0 {
			continue
		}
		if err := k.build(ctx, order); err != nil {
			return &journal.Failure{Client: order.Client, Reason: "could not be built: " + err.Error(), Build: true}
		}
	}
	k.built.Store(true)
	// Only now, so that a build's own server, such as Gradle's, is not taken for a load's orphan.
	adoptOrphans()
	round := time.Now()
	for _, order := range orders {
		if err := k.start(ctx, order, len(orders) == 1); err != nil {
			return &journal.Failure{Client: order.Client, Reason: "could not be started: " + err.Error()}
		}
		if time.Since(round) > calmTick {
			k.round()
			round = time.Now()
		}
	}
	if err := k.record(journal.Entry{Launched: true}); err != nil {
		return &journal.Failure{Client: orders[0].Client, Reason: "could not be recorded: " + err.Error()}
	}
	return nil
}

func (k *keeper) build(ctx context.Context, order Order) error {
	log, err := os.Create(order.BuildLog)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, root, err := spawn(ctx, order, order.Build, log)
	if err != nil {
		return err
	}
	var forest tree.Forest
	forest.Add(root)
	// A lost entry costs only the net under a keeper that is killed in mid-build.
	_ = k.record(journal.Entry{Building: &journal.Load{Client: order.Client, Root: root}})
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()

	printed := output{path: order.BuildLog}
	for deadline := time.After(buildTime); err == nil; {
		select {
		case err := <-done:
			if err != nil {
				return fmt.Errorf("%s ended with %w", order.Build[0], err)
			}
			return nil
		case <-time.After(calmTick):
			if printed.measure(); printed.size > k.limits.OutputBytes {
				_ = log.Truncate(0)
				_, _ = log.Seek(0, 0)
			}
		case <-deadline:
			err = fmt.Errorf("%s was still running after %s", order.Build[0], buildTime)
		case <-ctx.Done():
			err = errHalted
		}
	}
	return errors.Join(err, forest.Stop(context.WithoutCancel(ctx), tree.Grace))
}

func (k *keeper) start(ctx context.Context, order Order, alone bool) error {
	file, output, err := openOutput(order.Output)
	if err != nil {
		return err
	}
	defer file.Close()
	cmd, root, err := spawn(ctx, order, order.Command, file)
	if err != nil {
		return err
	}
	// reap waits for all children at once, and a handle each would cost a descriptor each.
	_ = cmd.Process.Release()
	roots := []tree.Root{root}
	if alone {
		// Every orphan is then this load's, marked or not.
		roots = append(roots, tree.Root{ID: k.self})
	}
	l := &load{Order: order, root: root, output: output, family: k.guard.forest.Add(roots...)}
	k.loads, k.running[root.ID.PID] = append(k.loads, l), l
	if err := k.record(journal.Entry{Started: &journal.Load{Client: order.Client, Root: root, Digest: order.Digest, Offset: output.offset}}); err != nil {
		return err
	}
	return writePIDFile(order.PIDFile, root.ID.PID)
}

// spawn starts a command as the leader of a new session.
func spawn(ctx context.Context, order Order, words []string, output *os.File) (*exec.Cmd, tree.Root, error) {
	root := tree.Root{Mark: rand.Text()}
	if ctx.Err() != nil {
		return nil, root, errHalted
	}
	cmd, err := order.Cmd(words)
	if err != nil {
		return nil, root, err
	}
	cmd.Env = append(cmd.Env, tree.MarkVariable+"="+root.Mark)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, root, explain(cmd, err)
	}
	// The process may have ended already, but it is not reaped yet.
	process, err := proc.Find(cmd.Process.Pid)
	root.ID = proc.ID{PID: cmd.Process.Pid, Start: process.Start}
	if err != nil && cmd.Process.Kill() == nil && !errors.Is(err, proc.ErrGone) {
		return nil, root, err
	}
	return cmd, root, nil
}

// explain adds the usual cause to the system's refusal to run a file that exists.
func explain(cmd *exec.Cmd, err error) error {
	_, dirErr := os.Stat(cmd.Dir)
	switch {
	case dirErr != nil:
		return fmt.Errorf("its folder %s: %w", cmd.Dir, cause(dirErr))
	case errors.Is(err, syscall.ENOENT):
		return fmt.Errorf("the interpreter of %s is missing: check its #! line, which must not end in CRLF", cmd.Path)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%s is no program for this machine: a script needs a #! line", cmd.Path)
	}
	return err
}
