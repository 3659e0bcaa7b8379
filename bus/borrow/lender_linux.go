package borrow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// Lender stands for a process whose sockets can be borrowed. It is meant for
// one burst of requests, as a keeper hangs up on an idle borrower.
type Lender struct {
	pid int32
	// keeper is nil where this process takes the sockets by itself.
	keeper *net.UnixConn
}

// From checks that a process's sockets can be borrowed: through the keeper at
// that address, or directly where there is none or it does not lend them. The
// error is ErrGone, or names the remedy.
func From(keeper string, pid int) (*Lender, error) {
	l := &Lender{pid: int32(pid)}
	if conn, err := net.DialTimeout(network, keeper, patience); err == nil {
		l.keeper = conn.(*net.UnixConn)
		if sameUser(l.keeper) && l.permitted() == nil {
			return l, nil
		}
		l.Close()
	}
	if err := l.permitted(); err != nil {
		return nil, explain(l.pid, err)
	}
	return l, nil
}

func (l *Lender) permitted() error {
	if _, err := l.fetch(request{PID: l.pid, FD: noFD}); !errors.Is(err, unix.EBADF) {
		return err
	}
	return nil
}

// Socket gives a copy of the process's descriptor fd, if that is still the
// socket with this inode, and otherwise ErrGone. The caller closes the copy.
// It is a bare descriptor because os.File would change the blocking mode, which
// the copy shares with its owner.
func (l *Lender) Socket(fd int, inode uint64) (int, error) {
	borrowed, err := l.fetch(request{PID: l.pid, FD: int32(fd), Inode: inode})
	if err != nil {
		return noFD, explain(l.pid, err)
	}
	return borrowed, nil
}

// Close hangs up on the keeper. Borrowed sockets stay open.
func (l *Lender) Close() {
	if l.keeper != nil {
		_ = l.keeper.Close()
		l.keeper = nil
	}
}

func (l *Lender) fetch(r request) (int, error) {
	if l.keeper == nil {
		return take(r)
	}
	_ = l.keeper.SetDeadline(time.Now().Add(patience))
	if err := binary.Write(l.keeper, binary.LittleEndian, r); err != nil {
		return noFD, fmt.Errorf("cannot ask the loads' keeper: %w", err)
	}
	errno, control := make([]byte, 1), make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := l.keeper.ReadMsgUnix(errno, control)
	if err != nil {
		// A late answer would be taken for that of the next request.
		l.Close()
		return noFD, fmt.Errorf("the loads' keeper did not answer: %w", err)
	}
	if errno[0] != 0 {
		return noFD, unix.Errno(errno[0])
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:n]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return fds[0], nil
		}
	}
	return noFD, errors.New("the keeper's answer held no socket: raise `ulimit -n`")
}
