package nightly

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// sentry is a shell that waits for the end of a pipe from this process, and so
// learns of even a KILL. It then does what the nightly no longer can. It shares
// the locks, so that it never marks a later attempt's folder.
type sentry struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

// sentryScript is followed by the words of onFailure. Each line of its input is
// the process group of the command that is running, or 0. The notifier's output
// is dropped, as nothing is left to take the secrets out of it.
const sentryScript = `
trap '' HUP INT TERM
group=0
while read -r line; do
	[ "$line" = dismissed ] && exit
	group=$line
done
[ "$group" = 0 ] || kill -s KILL -- "-$group"
[ -e "$SOAK_NIGHT/PASSED" ] && exit
echo "FAILED: the nightly was killed" >>"$SOAK_NIGHT/log.txt"
true >"$SOAK_NIGHT/FAILED"
trap - HUP INT TERM
exec 3<&- 4<&-`

func postSentry(r *runner, held locks) (*sentry, error) {
	// The words may hold a token, which anyone could read all night from a command line.
	script, env := sentryScript, r.environment()
	for i, word := range r.OnFailure {
		script += fmt.Sprintf(` "$SOAK_WORD_%d"`, i)
		env = append(env, fmt.Sprintf("SOAK_WORD_%d=%s", i, word))
	}
	cmd := exec.Command("/bin/sh", "-c", script, "soak-sentry")
	cmd.Dir, cmd.Env, cmd.ExtraFiles = r.Workspace, env, held
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the nightly's sentry: %w", err)
	}
	return &sentry{cmd, pipe}, nil
}

// watch names the process group to end if this process is killed.
func (s *sentry) watch(group int) {
	if s != nil {
		fmt.Fprintln(s.pipe, group)
	}
}

func (s *sentry) dismiss() {
	if s != nil {
		fmt.Fprintln(s.pipe, "dismissed")
		_ = s.cmd.Wait()
	}
}
