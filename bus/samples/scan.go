package samples

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// MaxLine is the length of the longest line that can be a sample.
	MaxLine = 64 << 10
	// MaxScan is how far from the end of the file one call looks for samples.
	MaxScan = 256 << 20
	// maxParsed bounds the bytes, in one call, of lines that looked like samples.
	maxParsed = 4 << 20
	blockSize = 4 * MaxLine
)

// A thousand followers share a few blocks.
var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// finding is a sample, or a line of CSV whose meaning depends on those before it.
type finding struct {
	sample event.Sample
	record []byte
}

// scanner works backwards through a file, so that a flood never hides the latest sample.
type scanner struct {
	// found is newest first.
	found           []finding
	samples, parsed int
}

// scan gives the findings between the cursor and size, oldest first, and moves
// the cursor past them. It stops looking once it has the latest most samples.
func scan(file io.ReaderAt, at *cursor, size int64, most int) ([]finding, error) {
	buffer := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(buffer)

	var s scanner
	next := *at
	floor := max(at.offset, size-MaxScan)
	for end := size; end > floor && s.samples < most && s.parsed < maxParsed; {
		start := max(floor, end-blockSize)
		block := buffer[:end-start]
		if _, err := file.ReadAt(block, start); errors.Is(err, io.EOF) {
			return nil, nil // Truncated just now: the next call sees it.
		} else if err != nil {
			return nil, err
		}
		first := 0
		if start > at.offset || at.midLine {
			first = afterFirstLine(block)
		}
		last := max(first, bytes.LastIndexByte(block, '\n')+1)
		if end == size {
			next = s.finish(block, last, start, next)
		}
		s.search(block[first:last])
		// The line that the block cut in two is read whole with the next block.
		if end = start; first <= MaxLine && start > floor {
			end += int64(first)
		}
	}
	*at = next
	slices.Reverse(s.found)
	return s.found, nil
}

// finish deals with the file's unfinished line, block[last:], and gives the new cursor.
func (s *scanner) finish(block []byte, last int, start int64, old cursor) cursor {
	rest := block[last:]
	midLine := len(rest) > MaxLine || len(rest) == 0 && block[last-1] != '\n'
	// A closing brace ends a sample as surely as a newline does.
	if midLine || bytes.HasSuffix(bytes.TrimSpace(rest), []byte("}")) && s.consider(rest) {
		last = len(block)
	}
	if last == 0 {
		return old
	}
	anchor := bytes.Clone(block[max(0, last-anchorBytes):last])
	return cursor{offset: start + int64(last), anchor: anchor, midLine: midLine}
}

// search considers whole lines, the last first.
func (s *scanner) search(lines []byte) {
	counters := namesCounter(lines)
	if !counters && !hasColumns(lines) {
		return
	}
	before := len(s.found)
	for line := range bytes.Lines(lines) {
		if counters || hasColumns(line) {
			s.consider(line)
		}
	}
	slices.Reverse(s.found[before:])
}

// consider keeps the line if it is a sample or a record, and reports whether it is a sample.
func (s *scanner) consider(line []byte) bool {
	if len(line) < len(`{"consumed":0}`) || len(line) > MaxLine {
		return false
	}
	// A file that is truncated under a writer fills with zero bytes up to the writer's place.
	line = bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimLeft(line, "\x00"), []byte("\ufeff")))
	// As on a terminal, a carriage return wipes out a progress bar.
	line = line[bytes.LastIndexByte(line, '\r')+1:]
	switch {
	case looksLikeSample(line):
		s.parsed += len(line)
		if sample, ok := parseSample(line); ok {
			s.found = append(s.found, finding{sample: sample})
			s.samples++
			return true
		}
	case looksLikeRecord(line):
		s.parsed += len(line)
		s.found = append(s.found, finding{record: bytes.Clone(line)})
	}
	return false
}

// afterFirstLine is the index after the first newline, or the block's length.
func afterFirstLine(block []byte) int {
	if i := bytes.IndexByte(block, '\n'); i >= 0 {
		return i + 1
	}
	return len(block)
}

// openRegular refuses a pipe or a device, which could block its reader for ever.
func openRegular(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("%s is not a regular file: move it away", path), err, file.Close())
	}
	return file, nil
}
