package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// ErrNoRun says that no soak is running in the state folder.
var ErrNoRun = errors.New("no soak is running")

// Current tells subscribers how to reach the running soak. It is kept in
// bus.json, which only its owner can read.
type Current struct {
	Run string `json:"run"`
	// PID is the soakctl that conducts the run. TERM stops it.
	PID int    `json:"pid"`
	Log string `json:"log"`
	// URL, User and Password reach the embedded bus, and can only read events.
	// A run on an outside bus has none, as its credentials are not ours to hand on.
	URL      string `json:"url,omitempty"`
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	Stream   string `json:"stream"`
	Subject  string `json:"subject"`
}

// Announce writes bus.json. The caller holds the lock.
func Announce(dir string, c Current) error {
	text, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(currentPath(dir), append(text, '\n'), 0o600, renameio.WithStaticPermissions(0o600))
}

// Withdraw removes bus.json.
func Withdraw(dir string) { _ = os.Remove(currentPath(dir)) }

// Running finds the soak that is running in the folder, or gives ErrNoRun.
func Running(dir string) (Current, error) {
	var c Current
	text, err := os.ReadFile(currentPath(dir))
	// A killed soakctl leaves the file behind, but not the lock.
	if errors.Is(err, os.ErrNotExist) || !errors.Is(Busy(dir), ErrSoakRunning) {
		return c, fmt.Errorf("%w in %s", ErrNoRun, dir)
	}
	if err != nil {
		return c, err
	}
	return c, json.Unmarshal(text, &c)
}

func currentPath(dir string) string { return filepath.Join(dir, "bus.json") }
