package main

import (
	"context"
	"os"
	"os/exec"
)

const roleVariable = "SOAK_BENCH_ROLE"

// roles are the small servers and clients that this program can be started as.
var roles = map[string]func(args []string) error{
	// One line for each.
	"holder":      holdDescriptors,
	"reconnect":   reconnect,
	"decode-log":  decodeLog,
	"proxy":       ourProxy,
	"toxiproxy":   toxiproxyProxy,
	"http-target": httpTarget,
	"vegeta":      vegetaAttack,
}

// asRole prepares this program to run as one of the roles.
func (b *bench) asRole(ctx context.Context, role string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.self, args...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	cmd.Stderr = os.Stderr
	return cmd
}
