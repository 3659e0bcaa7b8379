package nightly

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/soakctl/soakctl/reporter/phrase"
)

// journal is log.txt and its copy on the terminal. A write never fails, so
// that a full disk still lets the night wind up; failure tells of it later.
type journal struct {
	mu   sync.Mutex
	file *os.File
	copy io.Writer
	err  error
}

func (j *journal) open(path string) (err error) {
	j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	return err
}

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file != nil {
		_, err := j.file.Write(p)
		j.err = cmp.Or(j.err, err)
	}
	// A night outlasts its terminal.
	_, _ = j.copy.Write(p)
	return len(p), nil
}

// say writes lines, which may quote a client's output.
func (j *journal) say(format string, args ...any) {
	lines := strings.Split(fmt.Sprintf(format, args...), "\n")
	for i, line := range lines {
		lines[i] = phrase.Plain(line)
	}
	fmt.Fprintln(j, strings.Join(lines, "\n"))
}

func (j *journal) failure() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

func (j *journal) close() { _ = j.file.Close() }
