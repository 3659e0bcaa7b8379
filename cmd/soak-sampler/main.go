// Command soak-sampler is the stage that reads the clients and confirms their recoveries.
package main

import (
	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler"
)

func main() { bus.Main(event.Sampler, sampler.New) }
