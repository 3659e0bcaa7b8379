package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
)

// Request is what the user asked for.
type Request struct {
	// File is the soak file, and Flags is laid over it and over the environment.
	File, Flags Layer
	// Command or PID is the one client of a run that needs no file, and Name names it.
	Command []string
	PID     int
	Name    string
	// leg is set for a nightly's leg.
	leg string
}

// ErrNothingToSoak says that neither the user nor the workspace defines a client.
var ErrNothingToSoak = errors.New("there is nothing to soak")

// WithFile reads the soak file at path into the request. With no path it reads
// the workspace's own, if it has one and the request names no client itself.
func (r Request) WithFile(path string) (Request, error) {
	if path == "" {
		flags, err := r.Flags.settings()
		if err != nil || r.adHoc() {
			return r, err
		}
		path = filepath.Join(ExpandHome(flags.Workspace), DefaultFile)
		if _, err := os.Stat(path); err != nil {
			return r, nil
		}
	}
	var err error
	r.File, err = Load(path)
	return r, err
}

func (r Request) adHoc() bool { return len(r.Command) > 0 || r.PID != 0 }

// resolver holds a request's layers, merged.
type resolver struct {
	Request
	Settings
	// user is all that the user set, without the presets.
	user Layer
	// checkout says that the workspace is one that the preset's clients are made for.
	checkout bool
}

func (r Request) resolver() (*resolver, error) {
	defaults := preset("defaults")
	user := Merge(r.File, r.Flags)
	first, err := Merge(defaults, user).settings()
	if err != nil {
		return nil, err
	}
	under, clients, marker := []Layer{defaults}, "acemq", "acemq-*"
	if first.Gate == event.Drift {
		variables, err := environment()
		if err != nil {
			return nil, err
		}
		user = Merge(r.File, variables, r.Flags)
		under, clients, marker = append(under, preset("drift")), "cmcp", "tests/soak/*"
		if r.leg != "" {
			under = append(under, preset("night-leg"))
		}
	} else if first.Fast {
		under = append(under, preset("fast"))
	}
	if !r.adHoc() {
		under = append(under, preset(clients))
	}
	s, err := Merge(append(under, user)...).settings()
	if err != nil {
		return nil, err
	}
	if s.Workspace, err = filepath.Abs(ExpandHome(s.Workspace)); err != nil {
		return nil, err
	}
	if info, err := os.Stat(s.Workspace); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the workspace %s is not a folder", s.Workspace)
	}
	s.StateDir, s.ReportDir = within(s.Workspace, s.StateDir), within(s.Workspace, s.ReportDir)
	return &resolver{Request: r, Settings: s, user: user, checkout: len(glob(s.Workspace, marker)) > 0}, nil
}

// ExpandHome replaces a leading "~" with the user's home folder.
func ExpandHome(path string) string {
	home, err := os.UserHomeDir()
	if err != nil || path != "~" && !strings.HasPrefix(path, "~/") {
		return path
	}
	return home + path[1:]
}

// within makes a path absolute, starting from dir.
func within(dir, path string) string {
	if path = ExpandHome(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
