package eventlog

import (
	"bufio"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text gives a file's bytes as UTF-8, less any byte-order mark.
func text(file io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(file, blockSize), unicode.BOMOverride(transform.Nop))
}

// LineError says what is wrong with one line of a log or a recording.
type LineError struct {
	Path string
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("%s, line %d: %v", e.Path, e.Line, e.Err) }

// Unwrap gives the cause.
func (e *LineError) Unwrap() error { return e.Err }

func tooLong(limit int) error {
	if limit >= 1<<20 {
		return fmt.Errorf("longer than the limit of %d MiB for one line", limit>>20)
	}
	return fmt.Errorf("longer than the limit of %d KiB for one line", limit>>10)
}
