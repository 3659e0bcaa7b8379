package proxy

import (
	"net"
	"sync"

	"golang.org/x/sys/unix"
)

// reserve binds a socket that never listens. While the proxy refuses
// connections, it keeps the kernel from giving the port to someone else.
func reserve(port uint16) (reserved uint16, release func(), err error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, nil, err
	}
	release = sync.OnceFunc(func() { _ = unix.Close(fd) })
	err = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	if err == nil {
		err = unix.Bind(fd, &unix.SockaddrInet4{Addr: loopback, Port: int(port)})
	}
	var bound unix.Sockaddr
	if err == nil {
		bound, err = unix.Getsockname(fd)
	}
	if err != nil {
		release()
		return 0, nil, err
	}
	return uint16(bound.(*unix.SockaddrInet4).Port), release, nil
}

// dropEmpty is a socket filter that drops TCP segments without data, FIN or RST.
var dropEmpty = []unix.SockFilter{
	{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: 13},            // the flags
	{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: 0x05, Jt: 6}, // FIN or RST
	{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_ABS, K: 12},            // the header's length in words, in the upper half
	{Code: unix.BPF_ALU | unix.BPF_RSH | unix.BPF_K, K: 4},            // in words
	{Code: unix.BPF_ALU | unix.BPF_LSH | unix.BPF_K, K: 2},            // in bytes
	{Code: unix.BPF_MISC | unix.BPF_TAX},                              // set aside
	{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_LEN},                   // the segment's length
	{Code: unix.BPF_JMP | unix.BPF_JGT | unix.BPF_X, Jf: 1},           // more than the header
	{Code: unix.BPF_RET | unix.BPF_K, K: 0xffffffff},                  // keep
	{Code: unix.BPF_RET | unix.BPF_K, K: 0},                           // drop
}

// ignoreProbes stops the kernel from answering the client's TCP keepalives,
// which would tell a client that relies on them that a dead connection is alive.
// Where the kernel refuses the filter, the connection is silent all the same.
func ignoreProbes(conn *net.TCPConn) {
	_ = conn.SetKeepAlive(false)
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			filter := unix.SockFprog{Len: uint16(len(dropEmpty)), Filter: &dropEmpty[0]}
			_ = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &filter)
		})
	}
}
