// Soak-reporter is the stage that writes a run's reports. soakctl starts it.
package main

import (
	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter"
)

func main() { bus.Main(event.Reporter, reporter.NewStage) }
