package control

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// maxSocketPath is what fits in a socket's address on both Linux and macOS.
const maxSocketPath = 103

func socketDir(stateDir string) string { return filepath.Join(stateDir, "activities") }

// socketPath uses a digest, so that any alias makes a short and safe file name.
func socketPath(stateDir, alias string) string {
	digest := sha256.Sum256([]byte(alias))
	return filepath.Join(socketDir(stateDir), fmt.Sprintf("%x.sock", digest[:8]))
}

// reach calls use with an address for the socket at path. A path that is too
// long for an address is reached through a link that lasts for the call.
func reach[T any](path string, use func(*net.UnixAddr) (T, error)) (result T, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return result, err
	}
	if len(path) > maxSocketPath {
		short, err := os.MkdirTemp("/tmp", "soak-load") // TMPDIR may be long too
		if err != nil {
			return result, err
		}
		defer os.RemoveAll(short)
		if err := os.Symlink(filepath.Dir(path), filepath.Join(short, "d")); err != nil {
			return result, err
		}
		path = filepath.Join(short, "d", filepath.Base(path))
	}
	return use(&net.UnixAddr{Net: "unix", Name: path})
}

func dial(path string) (*net.UnixConn, error) {
	conn, err := reach(path, func(address *net.UnixAddr) (*net.UnixConn, error) { return net.DialUnix("unix", nil, address) })
	switch {
	case errors.Is(err, os.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return nil, ErrNotRunning
	case errors.Is(err, os.ErrPermission):
		return nil, fmt.Errorf("the activities in %s are another user's: %w", filepath.Dir(path), os.ErrPermission)
	}
	return conn, err
}

// listen takes the socket at path, unless a live process has it.
func listen(path string) (*net.UnixListener, error) {
	dir, err := privateDir(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	// The lock keeps two processes from both finding the socket dead.
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	if conn, err := dial(path); err == nil {
		_ = conn.Close()
		return nil, ErrTaken
	}
	_ = os.Remove(path) // what a killed process left
	listener, err := reach(path, func(address *net.UnixAddr) (*net.UnixListener, error) { return net.ListenUnix("unix", address) })
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // its address may be a link that is gone
	if err := os.Chmod(path, 0o600); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

// privateDir opens a folder that only this user can enter.
func privateDir(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(owner.Uid) != os.Geteuid() {
		return nil, fmt.Errorf("%s is not a folder of this user's: remove it, or use another --state", path)
	}
	if err := os.Chmod(path, 0o700); err != nil {
		return nil, err
	}
	return os.Open(path)
}
