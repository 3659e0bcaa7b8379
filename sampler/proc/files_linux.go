//go:build !portable

package proc

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// These helpers make bare system calls: package os adds several to each open,
// which would cost more than the reading itself.

func pathOf(pid int, file string) string { return "/proc/" + strconv.Itoa(pid) + "/" + file }

// explain names the file in an error, or says that its process has gone.
func explain(path string, err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) {
		return ErrGone
	}
	return fmt.Errorf("cannot read %s: %w", path, err)
}

func open(path string, flags int) (int, error) {
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, explain(path, err)
	}
	return fd, nil
}

// readStart reads as much of a file as fits in buf.
func readStart(path string, buf []byte) ([]byte, error) {
	fd, err := open(path, unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	n, err := unix.Read(fd, buf)
	if err != nil {
		return nil, explain(path, err)
	}
	return buf[:n], nil
}

// eachNumbered visits the entries of a folder whose names are numbers, until
// visit returns false. dir is the open folder.
func eachNumbered(path string, visit func(dir, number int, inode uint64) bool) error {
	dir, err := open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	// The offsets within struct linux_dirent64. unix.ParseDirent drops the inode.
	const lengthAt, nameAt = 16, 19
	var buf [8192]byte
	for {
		n, err := unix.Getdents(dir, buf[:])
		if err != nil {
			return explain(path, err)
		}
		if n == 0 {
			return nil
		}
		for rest := buf[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[lengthAt:]):] {
			if isDigit(rest[nameAt]) && !visit(dir, int(leadingNumber(rest[nameAt:])), binary.NativeEndian.Uint64(rest)) {
				return nil
			}
		}
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// leadingNumber is the decimal number that text starts with, or 0.
func leadingNumber(text []byte) int64 {
	var n int64
	for i := 0; i < len(text) && isDigit(text[i]); i++ {
		n = n*10 + int64(text[i]-'0')
	}
	return n
}

// numberAfter is the number that follows a label, or 0.
func numberAfter(text []byte, label string) int64 {
	_, rest, _ := bytes.Cut(text, []byte(label))
	return leadingNumber(bytes.TrimLeft(rest, " \t"))
}

// split fills fields with the first words of text, and reports whether there were enough.
func split(text []byte, fields [][]byte) bool {
	for i := range fields {
		if text = bytes.TrimLeft(text, " "); len(text) == 0 {
			return false
		}
		fields[i], text, _ = bytes.Cut(text, []byte(" "))
	}
	return true
}

func eachLine(path string, visit func(line []byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return explain(path, err)
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		visit(lines.Bytes())
	}
	if err := lines.Err(); err != nil {
		return explain(path, err)
	}
	return nil
}
