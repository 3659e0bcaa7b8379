// Package borrow gives the faulter a copy of another process's socket, on Linux.
//
// The kernel allows that to whoever may trace the process. Under Yama's usual
// setting that is only an ancestor, which the faulter is not. So the loads'
// keeper, which is one, takes the copy and passes it over a unix socket.
//
// The package reads and writes no events. The keeper's address travels in started.
package borrow

import "errors"

// ErrGone says that the process has ended, or no longer holds that socket.
var ErrGone = errors.New("the socket or its process is gone")
