package faulter

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/bus/borrow"
)

// disconnect resets both ends of a borrowed socket, and closes the copy.
// Connecting to AF_UNSPEC does that, and x/sys has no address type for it.
func disconnect(fd int) error {
	defer unix.Close(fd)
	// A connection that has ended by itself in the meantime is no hit.
	if _, err := unix.Getpeername(fd); err != nil {
		return borrow.ErrGone
	}
	nowhere := unix.RawSockaddr{Family: unix.AF_UNSPEC}
	if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&nowhere)), unsafe.Sizeof(nowhere)); errno != 0 {
		return errno
	}
	return nil
}
