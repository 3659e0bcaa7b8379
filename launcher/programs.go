package launcher

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// HowToBuild is the remedy for a program of soakctl's that is missing or of another build.
const HowToBuild = "build them together, in a clone, with: go build -o bin/ ./cmd/..."

// programDir is the folder of the running program.
var programDir = func() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	return filepath.Dir(self), err
}

// Beside finds one of soakctl's programs, beside the running one and nowhere else.
func Beside(name string) (string, error) {
	dir, err := programDir()
	if err != nil {
		return "", fmt.Errorf("cannot tell where %s is: %w", name, err)
	}
	path, err := exec.LookPath(filepath.Join(dir, name))
	if err != nil {
		return "", fmt.Errorf("%s is missing from %s, and soakctl needs its programs beside it: %s", name, dir, HowToBuild)
	}
	return path, nil
}
