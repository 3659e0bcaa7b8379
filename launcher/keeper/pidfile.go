package keeper

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// writePIDFile does not sync: the pid means nothing after a crash of the
// machine, and a sync for each of a thousand loads would take seconds.
func writePIDFile(path string, pid int) error {
	return os.WriteFile(path, []byte(strconv.Itoa(pid)+"\n"), 0o644)
}

// ReadPIDFile gives the pid in a file, and when it was written. The pid is 0
// where the file holds none that could be a load's.
func ReadPIDFile(path string) (pid int, written time.Time, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, written, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, written, err
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, 256), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return 0, written, fmt.Errorf("cannot read %s: %w", path, err)
	}
	if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 32); err == nil && n > 1 {
		pid = int(n)
	}
	return pid, info.ModTime(), nil
}

// RemovePIDFile removes the file, unless a later launch has put another pid in it.
func RemovePIDFile(path string, pid int) {
	if holder, _, err := ReadPIDFile(path); err == nil && holder == pid {
		_ = os.Remove(path)
	}
}
