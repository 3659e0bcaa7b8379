package samples

import (
	"errors"
	"io"
	"io/fs"
	"strings"
)

const (
	// MaxTailLine is how many bytes Tail keeps of one line.
	MaxTailLine = 500
	tailWindow  = 64 << 10
	// tailMargin is dropped from the start of a window that begins in mid-output.
	// It may hold the end of a secret, which redaction cannot recognise.
	tailMargin = 16 << 10
	ellipsis   = "…"
)

// Tail returns up to n last lines after offset, less the blank ones, as valid
// UTF-8. redact sees the text before it is split or shortened, so no part of a
// secret survives a cut. A file that does not exist has no lines.
func Tail(path string, offset int64, n int, redact func(string) string) ([]string, error) {
	text, partial, err := readEnd(path, offset)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	text = redact(strings.ReplaceAll(text, "\x00", ""))
	if partial {
		text = ellipsis + text[min(len(text), tailMargin):]
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	lines = lines[len(lines)-min(len(lines), max(n, 0)):]
	for i, line := range lines {
		if len(line) > MaxTailLine {
			line = strings.ToValidUTF8(line[:MaxTailLine], "") + ellipsis
		}
		lines[i] = strings.Clone(strings.ToValidUTF8(line, "\ufffd"))
	}
	return lines, nil
}

// readEnd gives the file's last window, and whether output after offset precedes it.
func readEnd(path string, offset int64) (text string, partial bool, err error) {
	file, err := openRegular(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", false, err
	}
	if offset < 0 || offset > size {
		offset = 0 // The file was truncated since.
	}
	start := max(offset, size-tailWindow)
	window, err := io.ReadAll(io.NewSectionReader(file, start, size-start))
	return string(window), start > offset, err
}
