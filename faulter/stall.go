package faulter

import (
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/proxy"
)

// stallFault resets and then accepts connections and never answers, as a hung
// server does. They outlast the fault, because closing them would clean up for the client.
var stallFault = proxyFault(event.FaultStall, proxy.Reset, proxy.Stall)
