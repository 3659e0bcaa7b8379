package borrow

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/deploy/testbed"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inodeOf(t *testing.T, fd int) uint64 {
	t.Helper()
	var stat unix.Stat_t
	must(t, unix.Fstat(fd, &stat))
	return stat.Ino
}

const heldFD = 3

// holder starts a child whose descriptor heldFD is a TCP socket.
func holder(t *testing.T) (pid int, inode uint64) {
	t.Helper()
	if err := Supported(); err != nil {
		t.Skip(err)
	}
	conn, err := net.Dial("tcp", testbed.Echo(t))
	must(t, err)
	defer conn.Close()
	file, err := conn.(*net.TCPConn).File()
	must(t, err)
	defer file.Close()
	cmd := exec.Command("sleep", "600")
	cmd.ExtraFiles = []*os.File{file}
	return testbed.Start(t, cmd).PID, inodeOf(t, int(file.Fd()))
}

func keeperOf(t *testing.T, pid int) string {
	t.Helper()
	address, err := Serve(t.Context(), func(asked int) bool { return asked == pid })
	must(t, err)
	return address
}

func borrows(t *testing.T, keeper string, pid int, inode uint64) {
	t.Helper()
	lender, err := From(keeper, pid)
	must(t, err)
	defer lender.Close()
	fd, err := lender.Socket(heldFD, inode)
	must(t, err)
	defer unix.Close(fd)
	if got := inodeOf(t, fd); got != inode {
		t.Fatalf("borrowed inode %d, want %d", got, inode)
	}
	var output unix.Stat_t
	must(t, unix.Stat(fmt.Sprintf("/proc/%d/fd/1", pid), &output))
	for fd, inode := range map[int]uint64{heldFD: inode + 1, 99: inode, 1: output.Ino} {
		if _, err := lender.Socket(fd, inode); !errors.Is(err, ErrGone) {
			t.Errorf("descriptor %d is not that socket, and gave %v", fd, err)
		}
	}
}

func TestBorrowsDirectlyWithoutAKeeper(t *testing.T) {
	pid, inode := holder(t)
	for _, keeper := range []string{"", "@soakctl-keeper-gone", keeperOf(t, 0)} {
		borrows(t, keeper, pid, inode)
	}
}

// forbidTaking makes the kernel refuse pidfd_getfd to this test's thread, as
// Yama does to a process that is no ancestor. The thread ends with the test.
func forbidTaking(t *testing.T) {
	t.Helper()
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_PIDFD_GETFD, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	must(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skip("this kernel takes no seccomp filter: ", errno)
	}
}

func TestTheKeeperLendsWhatTheBorrowerMayNotTake(t *testing.T) {
	pid, inode := holder(t)
	stranger, _ := holder(t)
	keeper := keeperOf(t, pid)
	forbidTaking(t)

	borrows(t, keeper, pid, inode)
	if _, err := From(keeper, stranger); !strings.Contains(fmt.Sprint(err), "let soakctl start the client") {
		t.Errorf("a process that the keeper does not lend gave %v", err)
	}
	if err := Supported(); !strings.Contains(fmt.Sprint(err), "seccomp") {
		t.Errorf("under the filter, Supported gave %v", err)
	}
}

func TestAnEndedProcessIsGone(t *testing.T) {
	pid, _ := holder(t)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	testbed.Eventually(t, "the process to be gone", func() bool {
		_, err := From("", pid)
		return errors.Is(err, ErrGone)
	})
}

const strangerVariable = "BORROW_TEST_STRANGER"

// TestAsAnOrdinaryUser runs these tests again without root's rights.
func TestAsAnOrdinaryUser(t *testing.T) {
	if stranger := os.Getenv(strangerVariable); stranger != "" {
		var keeper string
		var pid int
		_, err := fmt.Sscan(stranger, &keeper, &pid)
		must(t, err)
		if _, err := From(keeper, pid); !strings.Contains(fmt.Sprint(err), "belongs to user 0") {
			t.Fatalf("another user's process gave %v", err)
		}
		return
	}
	if os.Geteuid() != 0 {
		t.Skip("the other tests already ran as an ordinary user")
	}
	pid, _ := holder(t)
	// The test's own folders are closed to other users.
	dir, err := os.MkdirTemp("/tmp", "borrow")
	must(t, err)
	defer os.RemoveAll(dir)
	const nobody = 65534
	must(t, os.Chown(dir, nobody, nobody))
	program, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "test"), program, 0o755))

	cmd := exec.Command(filepath.Join(dir, "test"))
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "TMPDIR="+dir, "GOTMPDIR="+dir, "GOCOVERDIR="+dir, fmt.Sprintf("%s=%s %d", strangerVariable, keeperOf(t, pid), pid))
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
