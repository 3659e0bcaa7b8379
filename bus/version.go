package bus

import (
	"fmt"
	"runtime/debug"

	"github.com/soakctl/soakctl/bus/event"
)

// release is set by the release script, with the linker's -X flag.
var release string

// Build names this build. The programs of one run must all give the same name.
func Build() string {
	version := release
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		// In a git clone, the go command derives this from the commit.
		version = info.Main.Version
	}
	if version == "" || version == "(devel)" {
		version = "devel"
	}
	return fmt.Sprintf("%s (log format %d)", version, event.Version)
}

// Program is the name of a stage's binary.
func Program(stage event.Stage) string { return "soak-" + string(stage) }

// Identity is what a stage's binary prints for --version.
func Identity(stage event.Stage) string { return Program(stage) + " " + Build() }
