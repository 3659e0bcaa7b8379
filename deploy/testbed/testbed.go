// Package testbed starts private servers for tests: on loopback, on free ports,
// and gone when the test ends or its process dies. It reads and writes no events.
package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// patience is generous because it is only ever used up by a failing test.
const patience = 4 * time.Minute

// serverDirs hold servers that are not on an ordinary user's PATH.
var serverDirs = []string{"/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"}

// Need gives the path of a program. Without the program, the test is skipped
// with the command that installs it, or fails where CI=true.
func Need(t testing.TB, program, install string) string {
	t.Helper()
	if path, err := exec.LookPath(program); err == nil {
		return path
	}
	for _, dir := range serverDirs {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path
		}
	}
	missing(t, program, install)
	return ""
}

// NeedFile is Need for a file or folder, and gives its path back.
func NeedFile(t testing.TB, path, install string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		missing(t, path, install)
	}
	return path
}

// NeedProbe is Need for whatever makes a command succeed, such as a library
// that it imports.
func NeedProbe(t testing.TB, install string, probe ...string) {
	t.Helper()
	if err := exec.CommandContext(t.Context(), probe[0], probe[1:]...).Run(); err != nil {
		missing(t, "`"+strings.Join(probe, " ")+"` to succeed", install)
	}
}

func missing(t testing.TB, what, install string) {
	t.Helper()
	stop := t.Skipf
	if os.Getenv("CI") == "true" {
		stop = t.Fatalf
	}
	stop("this test needs %s: %s", what, install)
}

// Eventually waits until the condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !await(holds) {
		t.Fatalf("gave up after %s of waiting for: %s", patience, what)
	}
}

func await(holds func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
