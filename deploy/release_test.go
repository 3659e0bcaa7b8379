package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/deploy/testbed"
)

// The release is built for this platform alone. It compiles everything afresh,
// unless the tests too are run with CGO_ENABLED=0 and -trimpath.
func TestRelease(t *testing.T) {
	t.Parallel()
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("a release is built on Linux, and not under -short")
	}
	testbed.Need(t, "dpkg-deb", "sudo apt-get install dpkg")
	testbed.NeedProbe(t, "run the tests in a git clone", "git", "rev-parse", "HEAD")
	dir := sharedDir(t)
	dist, unpacked := filepath.Join(dir, "dist"), filepath.Join(dir, "soakctl_1.2.3-rc.1_linux_"+runtime.GOARCH)
	deb, root := "soakctl_1.2.3-rc.1_"+runtime.GOARCH+".deb", filepath.Join(dir, "root")
	output(t, ".", "./release.sh", "v1.2.3-rc.1", dist, "linux/"+runtime.GOARCH)
	output(t, dir, "tar", "-xf", filepath.Join(dist, filepath.Base(unpacked)+".tar.gz"))
	output(t, dist, "dpkg-deb", "--extract", deb, root)
	soakctl := filepath.Join(root, "usr/bin/soakctl")

	t.Run("the checksums cover it", func(t *testing.T) {
		contains(t, output(t, dist, "sha256sum", "--check", "SHA256SUMS"), deb+": OK", ".tar.gz: OK")
	})
	t.Run("it tells its build", func(t *testing.T) {
		commit := strings.TrimSpace(output(t, ".", "git", "rev-parse", "--short=12", "HEAD"))
		contains(t, output(t, dir, soakctl, "version"), "soakctl v1.2.3-rc.1+"+commit)
		contains(t, output(t, dist, "dpkg-deb", "--field", deb), "Version: 1.2.3~rc.1\n", "Architecture: "+runtime.GOARCH)
	})
	t.Run("the archive and the package have the same programs", func(t *testing.T) {
		output(t, dir, "diff", "-r", filepath.Join(unpacked, "bin"), filepath.Join(root, "usr/lib/soakctl"))
	})
	t.Run("the demo runs for a user who is not root", func(t *testing.T) {
		t.Parallel()
		demo := exec.CommandContext(t.Context(), soakctl, "demo", "--quiet")
		demo.Dir, demo.Env = "/", []string{"TMPDIR=" + sharedDir(t)}
		if os.Geteuid() == 0 {
			const nobody = 65534
			demo.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		if out, err := demo.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})
	t.Run("the recipes use commands and flags that exist", func(t *testing.T) {
		call := regexp.MustCompile(`(?m)^[^#\n]*?(?:env|"|run:) soakctl ([^>\n]+)`)
		for _, file := range []string{"systemd/soakctl-agent.service", "systemd/soakctl-nightly@.service", "ci/crontab", "ci/github-actions.yml"} {
			found := call.FindStringSubmatch(read(t, filepath.Join(unpacked, "deploy", file)))
			if found == nil {
				t.Fatalf("%s does not run soakctl", file)
			}
			words := strings.Fields(found[1])
			contains(t, output(t, dir, soakctl, append(words, "--help")...), "soakctl "+words[0]+" - ")
		}
	})
	t.Run("the shells complete", func(t *testing.T) { testCompletions(t, root) })
}

func TestReleaseRefusesBadArguments(t *testing.T) {
	t.Parallel()
	testbed.NeedProbe(t, "install GNU coreutils", "realpath", "-m", ".")
	empty := t.TempDir()
	for want, args := range map[string][]string{
		"name a version and a folder": {"1.0.0"},
		"is not a version":            {"latest", empty},
		"is not empty":                {"1.0.0", "examples"},
		"'windows/amd64' is none of":  {"1.0.0", empty, "darwin/arm64", "windows/amd64"},
	} {
		release := exec.Command("./release.sh", args...)
		if out, _ := release.CombinedOutput(); release.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) {
			t.Errorf("%v: %v, want exit 2 and %q:\n%s", args, release.ProcessState, want, out)
		}
	}
}

// sharedDir is a temporary folder that another user can use, as t.TempDir is not.
func sharedDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "soakctl-release")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o777|os.ModeSticky))
	return dir
}

// output runs a program that must succeed.
func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
