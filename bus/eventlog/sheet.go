package eventlog

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// MaxRecording is the size of the largest file that can be imported.
	MaxRecording = 1 << 30
	// MaxRow is the length of the longest line that such a file may have.
	MaxRow = 64 << 10
	// headerWithin is how many lines, titles and notes among them, are searched for the header.
	headerWithin = 20
	// maxFigure keeps sums of figures, and their times in nanoseconds, from overflowing.
	maxFigure = 1 << 53
)

// separators are tried in this order on the header. A space stands for any run of them.
var separators = []string{"\t", ",", ";", "|", " "}

// sheet reads a table as a program, an editor or a spreadsheet saved it. The
// first failure stops it, and is kept in err.
type sheet struct {
	path    string
	file    *os.File
	scanner *bufio.Scanner
	line    int
	err     error

	separator string
	header    []string
	cells     []string
}

func openSheet(path string) (*sheet, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file: save the recording to one", path)
	case info.Size() > MaxRecording:
		return nil, fmt.Errorf("%s has %d MiB, and the limit for a recording is %d MiB", path, info.Size()>>20, MaxRecording>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &sheet{path: path, file: file, scanner: bufio.NewScanner(text(file)), separator: " "}
	s.scanner.Buffer(nil, MaxRow)
	s.scanner.Split(anyLine)
	return s, nil
}

func (s *sheet) close() { _ = s.file.Close() }

// anyLine also ends a line at a lone CR, as spreadsheets on a Mac write it.
func anyLine(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func (s *sheet) failf(format string, args ...any) {
	if s.err == nil {
		s.err = &LineError{s.path, s.line, fmt.Errorf(format, args...)}
	}
}

// nextLine skips lines with nothing but empty cells, and comments. These need a
// space after the "#", as a row may begin with a spreadsheet's #DIV/0!.
func (s *sheet) nextLine() (string, bool) {
	for s.err == nil && s.scanner.Scan() {
		s.line++
		line := s.scanner.Text()
		if strings.ContainsFunc(line, isContent) && line != "#" && !strings.HasPrefix(line, "# ") {
			return line, true
		}
	}
	if err := s.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		s.line++
		s.failf("%w", tooLong(MaxRow))
	} else if s.err == nil {
		s.err = err
	}
	return "", false
}

func isContent(r rune) bool { return !strings.ContainsRune(" \t,;|\"\x1a", r) }

// findHeader moves past the first line that names most of a format's columns,
// and gives that format.
func (s *sheet) findHeader(formats ...format) (format, bool) {
	for range headerWithin {
		line, ok := s.nextLine()
		if !ok || strings.HasPrefix(strings.TrimSpace(line), "{") {
			break
		}
		for _, s.separator = range separators {
			s.header, _ = s.split(nil, strings.ToLower(line))
			for i, name := range s.header {
				s.header[i] = strings.NewReplacer(" ", "_", "-", "_").Replace(name)
			}
			for _, f := range formats {
				if len(s.missing(f))*2 < len(f.columns) {
					return f, true
				}
			}
		}
	}
	return format{}, false
}

func (s *sheet) missing(f format) []string {
	return slices.DeleteFunc(slices.Clone(f.columns), func(name string) bool { return slices.Contains(s.header, name) })
}

// rows calls a function on each row of a table in the format, until it or the sheet fails.
func (f format) rows(path string, each func(*sheet) error) error {
	s, err := openSheet(path)
	if err != nil {
		return err
	}
	defer s.close()
	s.findHeader(f)
	if missing := s.missing(f); len(missing) > 0 {
		s.failf("the header lacks %s: %s has the columns %s", strings.Join(missing, ", "), f.name, strings.Join(f.columns, ", "))
	}
	for i, name := range s.header {
		if slices.Contains(f.columns, name) && slices.Index(s.header, name) < i {
			s.failf("the header has two columns called %s: remove one", name)
		}
	}
	empty := true
	for ; s.nextRow(); empty = false {
		if err := each(s); err != nil {
			return err
		}
	}
	if empty {
		s.failf("no rows follow the header")
	}
	return s.err
}

func (s *sheet) nextRow() bool {
	line, ok := s.nextLine()
	if !ok {
		return false
	}
	var err error
	if s.cells, err = s.split(s.cells[:0], line); err != nil {
		s.failf("a quotation mark is out of place or never closed")
	}
	// Either the header or the row may end in spare separators.
	named, filled := width(s.header), width(s.cells)
	if len(s.cells) < named || filled > named {
		s.failf("%d cells where the header has %d, separated by %q", filled, named, s.separator[0])
	}
	return s.err == nil
}

func width(cells []string) int {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}

// split gives a line's cells, in the room of an empty slice where it can.
func (s *sheet) split(room []string, line string) (cells []string, err error) {
	switch {
	case s.separator == " ":
		cells = strings.Fields(line)
	case strings.Contains(line, `"`):
		quoted := csv.NewReader(strings.NewReader(strings.TrimRight(line, " ")))
		quoted.Comma, quoted.TrimLeadingSpace = rune(s.separator[0]), s.separator != "\t"
		cells, err = quoted.Read()
	default:
		cells = room
		for more := true; more; {
			var cell string
			cell, line, more = strings.Cut(line, s.separator)
			cells = append(cells, cell)
		}
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells, err
}

func (s *sheet) cell(column string) string { return s.cells[slices.Index(s.header, column)] }

// unread is the mark, in a recording, of a figure that could not be read.
const unread = -1

// figure reads a whole number, or unread.
func (s *sheet) figure(column string) int64 { return s.whole(column, s.cell(column)) }

// zeroDecimals is what a spreadsheet's number format adds. Three zeros might be a thousand.
var zeroDecimals = regexp.MustCompile(`[.,]00?$`)

func (s *sheet) whole(name, cell string) int64 {
	if cell == "" {
		return unread
	}
	n, err := strconv.ParseInt(cell, 10, 64)
	if err != nil {
		n, err = strconv.ParseInt(zeroDecimals.ReplaceAllString(cell, ""), 10, 64)
	}
	switch {
	case err != nil && strings.EqualFold(cell, name):
		s.failf("a second header: keep each run in a file of its own")
	case err != nil && !errors.Is(err, strconv.ErrRange):
		s.failf("%s is %.40q: write it as plain digits, without thousands separators, exponent or unit", name, cell)
	case n < unread || n > maxFigure:
		s.failf("%s is %.40s: it must be from 0 to %d, or -1 where it was not read", name, cell, maxFigure)
	}
	return n
}

const (
	// maxSeconds is the year 2223 as a Unix time, and fits a time.Duration.
	maxSeconds = 8e9
	// clockSlack is how far a row's time may lie before an earlier row's.
	clockSlack = 2
)

// seconds reads a time, which is never less than the latest before it.
func (s *sheet) seconds(column string, latest int64) int64 {
	n := s.figure(column)
	switch {
	case n < 0 || n > maxSeconds:
		s.failf("%s is %.40q: it must be a time in whole seconds", column, s.cell(column))
	case n < latest-clockSlack:
		s.failf("%s goes back from %d to %d: sort the rows by %[1]s, and keep each run in a file of its own", column, latest, n)
	}
	return max(n, latest)
}
