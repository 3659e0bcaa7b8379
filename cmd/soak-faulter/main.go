// Command soak-faulter is the stage that breaks the clients' connections. soakctl starts it.
package main

import (
	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter"
)

func main() { bus.Main(event.Faulter, faulter.New) }
