package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/deploy/testbed"
)

// testCompletions types into each shell on a terminal, and presses Tab. root holds an unpacked .deb.
func testCompletions(t *testing.T, root string) {
	share := filepath.Join(root, "usr/share")
	for _, shell := range []struct{ name, flag, load string }{
		{"bash", "--norc", "source " + share + "/bash-completion/completions/soakctl"},
		{"zsh", "--no-rcs", "fpath+=" + share + "/zsh/vendor-completions; autoload compinit; compinit -u -D"},
		{"zsh", "--no-rcs", "autoload compinit; compinit -u -D; source <(soakctl completion zsh)"},
		{"fish", "--no-config", "source " + share + "/fish/vendor_completions.d/soakctl.fish"},
	} {
		t.Run(shell.name, func(t *testing.T) {
			t.Parallel()
			testbed.Need(t, shell.name, "sudo apt-get install "+shell.name)
			tmux, home := testbed.Need(t, "tmux", "sudo apt-get install tmux"), t.TempDir()
			socket := filepath.Join(sharedDir(t), "tmux")
			must(t, os.WriteFile(filepath.Join(home, "recorded.tsv"), nil, 0o644))
			server := exec.Command(tmux, "-S", socket, "-f", os.DevNull, "-D")
			server.Env = []string{"HOME=" + home, "LANG=C.UTF-8", "PATH=" + root + "/usr/bin:" + os.Getenv("PATH")}
			testbed.Start(t, server).Await(t, func() bool { return exec.Command(tmux, "-S", socket, "list-sessions").Run() == nil })
			terminal := func(args ...string) string { return output(t, home, tmux, append([]string{"-S", socket}, args...)...) }

			terminal("new-session", "-d", "-x", "250", "-y", "100", "env", "PATH="+root+"/usr/bin:"+os.Getenv("PATH"), shell.name, shell.flag)
			// The word with quotes in it shows without them only once the shell has run the line.
			terminal("send-keys", shell.load+"; echo load''ed", "Enter")
			shows := func(text string) {
				t.Helper()
				testbed.Eventually(t, "the terminal to show "+text, func() bool { return strings.Contains(terminal("capture-pane", "-p"), text) })
			}
			shows("loaded")
			for typed, completed := range map[string]string{
				"soakctl repl":                "soakctl replay",
				"soakctl loads sta":           "soakctl loads status",
				"soakctl run --warm":          "soakctl run --warmup",
				"soakctl run --gate=dr":       "soakctl run --gate=drift",
				"soakctl run --faults none,b": "soakctl run --faults none,blackhole",
				"soakctl replay --strict rec": "soakctl replay --strict recorded.tsv",
			} {
				// The mark after the Tab tells a completion from fish's grey suggestion.
				terminal("send-keys", "C-u", typed, "Tab", "@")
				shows(completed + " @")
			}
		})
	}
}
