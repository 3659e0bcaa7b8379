//go:build !linux

package faulter

import "errors"

// disconnect is never reached on a system that cannot borrow a socket.
func disconnect(int) error { return errors.ErrUnsupported }
