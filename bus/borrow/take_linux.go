package borrow

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// request names one descriptor of one process. It is also the wire format.
type request struct {
	PID, FD int32
	Inode   uint64
}

// noFD asks only for permission: the kernel checks that before it looks for the descriptor.
const noFD = -1

// take copies the descriptor into this process. Its errors are bare errnos.
func take(r request) (int, error) {
	pidfd, err := unix.PidfdOpen(int(r.PID), 0)
	if err != nil {
		return noFD, err
	}
	defer unix.Close(pidfd)
	fd, err := unix.PidfdGetfd(pidfd, int(r.FD), 0)
	if err != nil {
		return noFD, err
	}
	// The number may have been closed and used again since the caller saw it.
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFSOCK || stat.Ino != r.Inode {
		_ = unix.Close(fd)
		return noFD, unix.EBADF
	}
	return fd, nil
}

// Supported says why no socket at all can be borrowed on this machine, or is nil.
func Supported() error {
	_, err := take(request{PID: int32(os.Getpid()), FD: noFD})
	switch {
	case errors.Is(err, unix.ENOSYS):
		return errors.New("this kernel has no pidfd_getfd, which came with Linux 5.6")
	case !errors.Is(err, unix.EBADF):
		return fmt.Errorf("a seccomp filter refuses pidfd_getfd (%w); a container needs --cap-add SYS_PTRACE", err)
	}
	if scope := yamaScope(); scope == "3" || scope == "2" && !mayTraceAll() {
		return fmt.Errorf("kernel.yama.ptrace_scope is %s; it must be 0 or 1, or 2 for root", scope)
	}
	return nil
}

func mayTraceAll() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<unix.CAP_SYS_PTRACE) != 0
}

// yamaScope is empty where the kernel has no Yama.
func yamaScope() string {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	return strings.TrimSpace(string(scope))
}

// explain turns the kernel's refusal into its likely cause and the remedy.
func explain(pid int32, err error) error {
	switch {
	case errors.Is(err, unix.EBADF), errors.Is(err, unix.ESRCH):
		return ErrGone
	case !errors.Is(err, unix.EPERM):
		return err
	}
	var owner unix.Stat_t
	if unix.Stat(fmt.Sprintf("/proc/%d/fd", pid), &owner) == nil && int(owner.Uid) != os.Geteuid() {
		return fmt.Errorf("process %d belongs to user %d, or has raised privileges: run soakctl as that user or as root", pid, owner.Uid)
	}
	if yamaScope() == "1" {
		return fmt.Errorf("kernel.yama.ptrace_scope is 1, so only an ancestor of process %d may reach its sockets: "+
			"let soakctl start the client, run as root, or run `sudo sysctl kernel.yama.ptrace_scope=0`", pid)
	}
	return fmt.Errorf("this user may not trace process %d: let soakctl start the client, or run with CAP_SYS_PTRACE", pid)
}
