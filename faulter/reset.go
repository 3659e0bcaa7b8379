package faulter

import (
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/proxy"
)

// resetFault sends RST, as a crashed server or a firewall does.
var resetFault = proxyFault(event.FaultReset, proxy.Reset, proxy.Serve)
