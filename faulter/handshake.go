package faulter

import (
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/proxy"
)

// handshakeFault resets and then drops each new connection on its first bytes,
// as a load balancer without a healthy server does.
var handshakeFault = proxyFault(event.FaultHandshake, proxy.Reset, proxy.Interrupt)
