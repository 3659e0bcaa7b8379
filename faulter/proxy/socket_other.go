//go:build !linux

package proxy

import "net"

// reserve holds nothing here: a BSD kernel ignores a dial to a port that is
// bound and not listening, where an outage must refuse it.
func reserve(port uint16) (reserved uint16, release func(), err error) { return port, func() {}, nil }

// ignoreProbes needs a socket filter, which only Linux has.
func ignoreProbes(*net.TCPConn) {}
