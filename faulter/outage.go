package faulter

import (
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/proxy"
)

// outageFault resets and then refuses connections, as a server that is down does.
var outageFault = proxyFault(event.FaultOutage, proxy.Reset, proxy.Refuse)
