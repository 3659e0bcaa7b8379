package conductor

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher"
)

// hostStages run on every machine that has clients.
var hostStages = []event.Stage{event.Launcher, event.Sampler, event.Faulter}

// FindPrograms finds the stages' binaries and checks that they are of this build.
func FindPrograms(ctx context.Context, stages ...event.Stage) (map[event.Stage]string, error) {
	programs := map[event.Stage]string{}
	for _, stage := range stages {
		path, err := launcher.Beside(bus.Program(stage))
		if err != nil {
			return nil, err
		}
		programs[stage] = path
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	var checks errgroup.Group
	for stage, path := range programs {
		checks.Go(func() error {
			version := exec.CommandContext(ctx, path, "--version")
			version.WaitDelay = time.Second
			// A program that fails here does not print the right line either.
			out, _ := version.Output()
			if says := strings.TrimSpace(string(out)); says != bus.Identity(stage) {
				return fmt.Errorf("%s does not match this soakctl: it calls itself %.80q, not %q; %s", path, says, bus.Identity(stage), launcher.HowToBuild)
			}
			return nil
		})
	}
	return programs, checks.Wait()
}
