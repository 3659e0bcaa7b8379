package reporter

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/soakctl/soakctl/bus/event"
)

// formats lists the files in the order in which they are written. The markdown
// comes last, because release gates act on it and it quotes the others.
var formats = []struct {
	path  func(event.Files) string
	write func(*report, io.Writer) error
}{
	{func(f event.Files) string { return f.TSV }, (*report).writeTSV},
	{func(f event.Files) string { return f.Closes }, (*report).writeCloses},
	{func(f event.Files) string { return f.CSV }, (*report).writeCSV},
	{func(f event.Files) string { return f.JUnit }, (*report).writeJUnit},
	{func(f event.Files) string { return f.HTML }, (*report).writeHTML},
	{func(f event.Files) string { return f.JSON }, (*report).writeJSON},
	{func(f event.Files) string { return f.Markdown }, (*report).writeMarkdown},
}

// WriteFiles writes each file that the fold was given a path for, whole or not
// at all, and lists those that it wrote. One that fails does not stop the others.
func (f *Fold) WriteFiles(v *event.Verdict) ([]string, error) {
	r := f.judged(v)
	var written []string
	var failures []error
	for _, format := range formats {
		path := format.path(f.files)
		if path == "" {
			continue
		}
		if err := replace(path, func(w io.Writer) error { return format.write(r, w) }); err != nil {
			failures = append(failures, fmt.Errorf("cannot write %s: %w", path, err))
			continue
		}
		written = append(written, path)
	}
	if len(failures) > 0 {
		return written, fmt.Errorf("%w\nthe event log has the whole run: `soakctl replay --report-dir DIR LOG` writes its reports elsewhere", errors.Join(failures...))
	}
	return written, nil
}

func replace(path string, write func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	removePending(path)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	buffer := bufio.NewWriter(file)
	if err := errors.Join(write(buffer), buffer.Flush()); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// removePending deletes what a reporter that was killed left of the file: a dot, its name and a number.
func removePending(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(filepath.Clean(dir))
	for _, entry := range entries {
		if number, ok := strings.CutPrefix(entry.Name(), "."+name); ok && number != "" && strings.Trim(number, "0123456789") == "" {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
