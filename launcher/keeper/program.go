package keeper

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Find resolves a program as a shell would in the order's folder and
// environment. exec.LookPath alone would use those of this process.
func (o Order) Find(program string) (string, error) {
	if strings.Contains(program, "/") {
		path, err := exec.LookPath(o.within(program))
		if err != nil {
			return "", fmt.Errorf("cannot run %s: %w", o.within(program), cause(err))
		}
		return path, nil
	}
	for _, dir := range filepath.SplitList(o.searchPath()) {
		if path, err := exec.LookPath(o.within(filepath.Join(dir, program))); err == nil {
			return path, nil
		}
	}
	if _, err := exec.LookPath(o.within(program)); err == nil {
		return "", fmt.Errorf("the program %q is not on PATH: write ./%s for the one in %s", program, program, o.Dir)
	}
	return "", fmt.Errorf("the program %q is not on PATH: install it, or give its path", program)
}

func (o Order) within(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(o.Dir, path)
}

func (o Order) searchPath() string {
	for _, variable := range slices.Backward(o.Env) {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			return path
		}
	}
	return os.Getenv("PATH")
}

// Cmd prepares a command to run in the order's folder and environment.
func (o Order) Cmd(words []string) (*exec.Cmd, error) {
	path, err := o.Find(words[0])
	if err != nil {
		return nil, err
	}
	return &exec.Cmd{Path: path, Args: words, Dir: o.Dir, Env: slices.Concat(os.Environ(), []string{"PWD=" + o.Dir}, o.Env)}, nil
}

// cause drops the wrappers that repeat a path.
func cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
