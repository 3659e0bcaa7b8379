package faulter

import (
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/proxy"
)

// blackholeFault silences the live connections for good, as a NAT that forgot
// them does. Only the client's own heartbeat or timeout can tell.
var blackholeFault = proxyFault(event.FaultBlackhole, proxy.Silence, proxy.Serve)
