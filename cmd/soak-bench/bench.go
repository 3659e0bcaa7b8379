package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// bench is what the comparisons share.
type bench struct {
	short bool
	// dir is scratch space, removed at the end.
	dir  string
	self string
}

// newBench builds the product as users do.
func newBench(ctx context.Context, short bool) (*bench, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "soak-bench")
	if err != nil {
		return nil, err
	}
	b := &bench{short: short, dir: dir, self: self}
	build := exec.CommandContext(ctx, "go", "build", "-C", "../..", "-o", b.program("")+"/", "./cmd/...")
	if out, err := build.CombinedOutput(); err != nil {
		b.close()
		return nil, fmt.Errorf("building soakctl (run this from cmd/soak-bench): %w\n%s", err, out)
	}
	return b, nil
}

// program is the path of one of the product's binaries.
func (b *bench) program(name string) string { return filepath.Join(b.dir, "bin", name) }

func (b *bench) close() { _ = os.RemoveAll(b.dir) }

// size picks the full or the short size of an input.
func size[T any](b *bench, full, short T) T {
	if b.short {
		return short
	}
	return full
}

// ownCPU is the processor time that this process has used.
func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// spentCPU is the processor time of a command that has ended.
func spentCPU(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
