package nightly

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

const (
	// grace is how long a command has between TERM and KILL.
	grace = 3 * time.Second
	// mostOutput keeps a looping build from filling the disk.
	mostOutput = 64 << 20
)

// command runs one of the user's programs in the workspace, with its output in
// the log. The log and the error name it as shown, less its secrets.
func (r *runner) command(ctx context.Context, words []string, shown string) error {
	redactor := r.redactor()
	shown = redactor.Redact(shown)
	r.log.say("$ %s", shown)
	ctx, cancel := context.WithTimeout(ctx, event.Duration(r.CommandSeconds))
	defer cancel()
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	output := &transcript{to: r.log, redactor: redactor, room: mostOutput}
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.Workspace, r.environment(), output, output
	// With no terminal, a prompt for a password fails where it would otherwise wait all night.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace
	err := cmd.Start()
	if err == nil {
		r.sentry.watch(cmd.Process.Pid)
		if err = cmd.Wait(); ctx.Err() != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
		r.sentry.watch(0)
	}
	output.finish()
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("`%s` had not ended in time, and was stopped (nightly.commandSeconds is %s)", shown, phrase.Exact(r.CommandSeconds))
	// A build may leave a server of its own running, which holds the output open.
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return fmt.Errorf("`%s`: %w", shown, err)
	}
	return nil
}

func (r *runner) environment() []string {
	return append(os.Environ(), "PWD="+r.Workspace, "SOAK_NIGHT="+r.dir)
}

// redactor knows the secrets that the night's commands can reach: in their
// words, in their environment and in the soak file.
func (r *runner) redactor() event.Redactor {
	secrets := slices.Concat(event.InheritedSecrets(os.Environ()), event.SecretsIn(r.OnFailure...))
	for _, step := range r.Rebuild {
		secrets = append(secrets, event.SecretsIn(step...)...)
	}
	for _, leg := range r.Legs {
		if plan, err := leg.Request.Plan(); err == nil {
			secrets = append(secrets, plan.Secrets()...)
		}
	}
	// A webhook's URL is a secret that nothing marks as one.
	for _, word := range r.OnFailure {
		if strings.Contains(word, "://") {
			secrets = append(secrets, word)
		}
	}
	return event.NewRedactor(secrets)
}
