package borrow

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const (
	network = "unixpacket"
	// patience bounds each wait for the other side.
	patience = 5 * time.Second
)

// Serve lends the sockets of the processes that mayLend accepts, to this user
// only, until ctx ends. It returns at once, and calls mayLend from other
// goroutines. The address is abstract: it needs no folder and leaves no file.
func Serve(ctx context.Context, mayLend func(pid int) bool) (address string, err error) {
	address = "@soakctl-keeper-" + rand.Text()
	listener, err := net.ListenUnix(network, &net.UnixAddr{Net: network, Name: address})
	if err != nil {
		return "", fmt.Errorf("cannot listen for the faulter: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for ctx.Err() == nil {
			conn, err := listener.AcceptUnix()
			if err != nil {
				// A shortage of descriptors passes.
				time.Sleep(10 * time.Millisecond)
				continue
			}
			go lend(conn, mayLend)
		}
	}()
	return address, nil
}

// lend answers each request with one byte, the errno, and with the socket where that is 0.
func lend(conn *net.UnixConn, mayLend func(pid int) bool) {
	defer conn.Close()
	if !sameUser(conn) {
		return
	}
	for {
		var r request
		_ = conn.SetDeadline(time.Now().Add(patience))
		if binary.Read(conn, binary.LittleEndian, &r) != nil {
			return
		}
		fd, err := noFD, error(unix.EPERM)
		if mayLend(int(r.PID)) {
			fd, err = take(r)
		}
		// A failed write shows as a failed read on the next turn.
		if errno, refused := errors.AsType[unix.Errno](err); refused {
			_, _ = conn.Write([]byte{byte(errno)})
			continue
		}
		_, _, _ = conn.WriteMsgUnix([]byte{0}, unix.UnixRights(fd), nil)
		_ = unix.Close(fd)
	}
}

// sameUser stands in for file permissions, which an abstract address does not have.
func sameUser(conn *net.UnixConn) bool {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	same := false
	_ = raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		same = err == nil && int(peer.Uid) == os.Geteuid()
	})
	return same
}
