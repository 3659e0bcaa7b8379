// Command soak-launcher is the stage that starts, adopts and stops the loads.
// Under the name soak-keeper it is their parent.
package main

import (
	"os"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher"
	"github.com/soakctl/soakctl/launcher/keeper"
)

func main() {
	if os.Args[0] == keeper.Name {
		os.Exit(keeper.Main())
	}
	bus.Main(event.Launcher, launcher.New)
}
