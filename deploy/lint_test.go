package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/deploy/testbed"
)

// Each linter must pass its file, and refuse the same file with one slip in it.
func TestEachFilePassesItsLinter(t *testing.T) {
	t.Parallel()
	const apt = "sudo apt-get install "
	// Otherwise systemd-analyze only warns of a setting that it cannot read.
	const verify = "systemd-analyze verify --recursive-errors=no"
	for _, tc := range []struct{ file, linter, install, right, wrong string }{
		{"systemd/soakctl-agent.service", verify, apt + "systemd", "KillMode=mixed", "KillMode=mixt"},
		{"systemd/soakctl-nightly@.service", verify + " --user", apt + "systemd", "WorkingDirectory=", "WorkingFolder="},
		{"systemd/soakctl-nightly@.timer", verify + " --user", apt + "systemd", "02:00", "25:00"},
		{"ci/crontab", "crontab -n", apt + "cron", "0 2 * * *", "0 25 * * *"},
		{"ci/github-actions.yml", "actionlint", "go install github.com/rhysd/actionlint/cmd/actionlint@latest", "always()", "allways()"},
		{"release.sh", "shellcheck", apt + "shellcheck", `mkdir -p "$out"`, "mkdir -p $out"},
		{"../cmd/soakctl/completion/soakctl.bash", "shellcheck --shell=bash", apt + "shellcheck", "read -ra", "read -a"},
	} {
		t.Run(filepath.Base(tc.file), func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(tc.linter)
			program := testbed.Need(t, words[0], tc.install)
			if words[0] == "crontab" {
				// Only Debian's crontab checks a file without installing it under -n.
				testbed.NeedProbe(t, tc.install, "sh", "-c", "dpkg-query -S "+program+" | grep -q '^cron:'")
			}
			lint := func(text string) ([]byte, error) {
				dir := t.TempDir()
				path := filepath.Join(dir, filepath.Base(tc.file))
				// A timer is checked with the service beside it.
				must(t, os.CopyFS(dir, os.DirFS("systemd")))
				must(t, os.WriteFile(path, []byte(text), 0o644))
				linter := exec.Command(program, append(words[1:], path)...)
				linter.Env = append(os.Environ(), "XDG_RUNTIME_DIR="+dir)
				return linter.CombinedOutput()
			}
			text := read(t, tc.file)
			if out, err := lint(text); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
			if _, err := lint(strings.Replace(text, tc.right, tc.wrong, 1)); err == nil {
				t.Errorf("%s passes %q in place of %q", tc.linter, tc.wrong, tc.right)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}
