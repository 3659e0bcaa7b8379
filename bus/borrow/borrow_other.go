//go:build !linux

package borrow

import (
	"context"
	"errors"
)

var errNotLinux = errors.New("only Linux lets one process reach another's sockets")

// Serve lends nothing on this system, and gives no address.
func Serve(context.Context, func(pid int) bool) (address string, err error) { return "", nil }

// Supported says why sockets cannot be borrowed on this system.
func Supported() error { return errNotLinux }

// Lender stands for a process whose sockets can be borrowed.
type Lender struct{}

// From always fails on this system.
func From(string, int) (*Lender, error) { return nil, errNotLinux }

// Socket always fails on this system.
func (*Lender) Socket(int, uint64) (int, error) { return -1, errNotLinux }

// Close has nothing to release on this system.
func (*Lender) Close() {}
