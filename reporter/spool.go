package reporter

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
)

// spool holds a raw file's rows until the report is due. It lies beside the
// file and has no name, so a run that is stopped or killed leaves nothing
// behind. A nil spool stands for a file that nobody asked for.
type spool struct {
	dir    string
	file   *os.File
	buffer *bufio.Writer
	size   int64
	// err is the first failure, after which the rows are incomplete for good.
	err error
}

func newSpool(path string) *spool {
	if path == "" {
		return nil
	}
	return &spool{dir: filepath.Dir(path)}
}

func (s *spool) open() (err error) {
	if err = os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	if s.file, err = os.CreateTemp(s.dir, ".spool-*"); err != nil {
		return err
	}
	s.buffer = bufio.NewWriterSize(s.file, 64<<10)
	return os.Remove(s.file.Name())
}

func (s *spool) write(rows []byte) {
	if s.file == nil && s.err == nil {
		s.err = s.open()
	}
	if s.err == nil {
		_, s.err = s.buffer.Write(rows)
		s.size += int64(len(rows))
	}
}

// flush reports whether the file now holds all the rows.
func (s *spool) flush() bool {
	if s.file != nil && s.err == nil {
		s.err = s.buffer.Flush()
	}
	return s.file != nil && s.err == nil
}

// rewind forgets what was written after the spool had this size.
func (s *spool) rewind(size int64) {
	if s.flush() {
		s.size, s.err = s.file.Seek(size, io.SeekStart)
	}
}

func (s *spool) copyTo(w io.Writer, header string) error {
	if _, err := io.WriteString(w, header); err != nil {
		return err
	}
	if !s.flush() {
		return s.err
	}
	_, err := io.Copy(w, io.NewSectionReader(s.file, 0, s.size))
	return err
}

func (s *spool) close() error {
	if s == nil || s.file == nil {
		return nil
	}
	return s.file.Close()
}
