// Package samples reads a load's output file: the sample lines in it, or the
// rows of cMCP's CSV that stand for them, and its last lines as text. It reads
// and writes no events. Whatever the load prints, a call takes bounded time
// and memory.
package samples

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"github.com/soakctl/soakctl/bus/event"
)

// MaxBatch is the most samples that one call of Next returns.
const MaxBatch = 256

// anchorBytes is how much of what was last read is read again, to notice a
// file that was emptied and has grown past its old size since.
const anchorBytes = 64

// Follower reads the samples of one growing file. It is not safe for concurrent use.
type Follower struct {
	path string
	file *os.File
	// seen is the file as the last call left it.
	seen fs.FileInfo
	cursor
	table table
}

// cursor is the place where reading goes on.
type cursor struct {
	offset int64
	// anchor holds the bytes before offset.
	anchor []byte
	// midLine says that offset is inside a line too long to be a sample.
	midLine bool
}

// Follow starts at offset, where a line must begin. The file need not exist yet.
func Follow(path string, offset int64) *Follower {
	return &Follower{path: path, cursor: cursor{offset: max(offset, 0)}}
}

// Next returns the samples written since the last call, oldest first. Of more
// than MaxBatch it returns the latest. A sample holds only what its line says,
// so its time and rates may be absent. With nothing new, Next costs one stat.
//
// A file that was truncated or replaced is read again from its start.
func (f *Follower) Next() ([]event.Sample, error) { return f.next(MaxBatch) }

// Close releases the file.
func (f *Follower) Close() error {
	if f.file == nil {
		return nil
	}
	file := f.file
	f.file, f.seen = nil, nil
	return file.Close()
}

func (f *Follower) next(most int) ([]event.Sample, error) {
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// A load goes on writing to a file that was deleted or moved.
		return f.drain(most)
	case err != nil:
		return nil, err
	case f.file == nil || !os.SameFile(info, f.seen):
		return f.reopen(most)
	}
	return f.read(info, most)
}

// reopen finishes the file in hand, if any, and goes on with the one now at the path.
func (f *Follower) reopen(most int) ([]event.Sample, error) {
	older, err := f.drain(most)
	if err != nil {
		return nil, err
	}
	if f.file != nil {
		f.cursor = cursor{}
		_ = f.Close() // Nothing is lost by failing to close a file that was only read.
	}
	if f.file, err = openRegular(f.path); errors.Is(err, fs.ErrNotExist) {
		return older, nil
	} else if err != nil {
		return older, err
	}
	newer, err := f.drain(most)
	return latest(append(older, newer...), most), err
}

func (f *Follower) drain(most int) ([]event.Sample, error) {
	if f.file == nil {
		return nil, nil
	}
	info, err := f.file.Stat()
	if err != nil {
		return nil, err
	}
	return f.read(info, most)
}

func (f *Follower) read(info fs.FileInfo, most int) ([]event.Sample, error) {
	if f.seen != nil && info.Size() == f.seen.Size() && info.ModTime().Equal(f.seen.ModTime()) {
		return nil, nil
	}
	if info.Size() < f.offset || !bytes.Equal(f.anchor, f.bytesBefore(len(f.anchor))) {
		f.cursor = cursor{}
	}
	found, err := scan(f.file, &f.cursor, info.Size(), most)
	if err != nil {
		return nil, err
	}
	f.seen = info

	var samples []event.Sample
	for _, line := range found {
		if line.record == nil {
			samples = append(samples, line.sample)
		} else if sample, ok := f.table.add(line.record); ok {
			samples = append(samples, sample)
		}
	}
	return latest(samples, most), nil
}

// bytesBefore gives up to n bytes that end at the offset: fewer where they cannot be read.
func (f *Follower) bytesBefore(n int) []byte {
	before := make([]byte, n)
	n, _ = f.file.ReadAt(before, f.offset-int64(n))
	return before[:n]
}

func latest(samples []event.Sample, most int) []event.Sample {
	return samples[max(0, len(samples)-most):]
}
