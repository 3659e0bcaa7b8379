// Command soak-judge is the stage that folds a run's events into a verdict.
// soakctl starts it.
package main

import (
	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge/stage"
)

func main() { bus.Main(event.Judge, stage.New) }
