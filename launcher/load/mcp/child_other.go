//go:build !linux

package mcp

import "syscall"

// childAttributes give the server a process group of its own.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
