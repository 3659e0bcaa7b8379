package faulter

import (
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/proxy"
)

// closeFault sends FIN, as a server that shuts down or an idle timeout does.
// The client's socket stays in CLOSE_WAIT until the client closes it.
var closeFault = proxyFault(event.FaultClose, proxy.Finish, proxy.Serve)
