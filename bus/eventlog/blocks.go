package eventlog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// blockSize and blockLines bound what one goroutine decodes at a time.
	blockSize  = 128 << 10
	blockLines = 512
	// blocksAhead bounds the work done ahead of the reader, and with it the memory.
	blocksAhead = 8
)

// decoded is one line of a log.
type decoded struct {
	event event.Event
	blank bool
	// torn says that the line's writer may have died in the middle of it.
	torn bool
	err  error
}

// block is a run of whole lines, and the error that ended the file after them.
type block struct {
	text    []byte
	err     error
	lines   []decoded
	decoded sync.WaitGroup
}

var spareBlocks = sync.Pool{New: func() any { return new(block) }}

// weight makes a block with a very long line count as several.
func (b *block) weight() int64 { return int64(min(1+len(b.text)/(2*blockSize), blocksAhead)) }

// decodeBlocks decodes a log on several cores, so many lines at a time, and
// yields the blocks in order. Each is valid until the next. It ends early with the context.
func decodeBlocks(ctx context.Context, log io.Reader, lines int) iter.Seq[*block] {
	return func(yield func(*block) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		room := semaphore.NewWeighted(blocksAhead)
		// The queue has a place for each unit of room, so sending never blocks.
		queue := make(chan *block, blocksAhead)
		go func() {
			defer close(queue)
			for reader, more := bufio.NewReader(log), true; more; {
				b := spareBlocks.Get().(*block)
				more = b.fill(reader, lines)
				if room.Acquire(ctx, b.weight()) != nil {
					return
				}
				b.decoded.Go(b.decode)
				queue <- b
			}
		}()
		for b := range queue {
			if b.decoded.Wait(); !yield(b) {
				return
			}
			room.Release(b.weight())
			if b.weight() == 1 {
				spareBlocks.Put(b)
			}
		}
	}
}

// fill reads the block's text, and reports whether more may follow.
func (b *block) fill(log *bufio.Reader, lines int) bool {
	b.text, b.err = b.text[:0], nil
	for lineStart := 0; lines > 0 && lineStart < blockSize; {
		part, err := log.ReadSlice('\n')
		b.text = append(b.text, part...)
		if len(b.text)-lineStart > MaxLine {
			err = bufio.ErrTooLong
		}
		switch {
		case err == nil:
			lineStart, lines = len(b.text), lines-1
		case errors.Is(err, io.EOF):
			return false
		case !errors.Is(err, bufio.ErrBufferFull):
			b.text, b.err = b.text[:lineStart], err
			return false
		}
	}
	return true
}

func (b *block) decode() {
	b.lines = b.lines[:0]
	for line := range bytes.Lines(b.text) {
		var d decoded
		if trimmed := bytes.TrimSpace(line); len(trimmed) == 0 {
			d.blank = true
		} else if d.event, d.err = event.Decode(trimmed); d.err != nil {
			d.torn = errors.Is(d.err, event.ErrNotJSON) && unfinished(line)
		}
		b.lines = append(b.lines, d)
	}
}

// unfinished reports whether a line lacks its end. An editor may have added the
// newline since, and a power cut may have left zero bytes.
func unfinished(line []byte) bool {
	if !bytes.HasSuffix(line, []byte("\n")) {
		return true
	}
	begun := json.NewDecoder(bytes.NewReader(bytes.TrimRight(line, "\x00 \t\r\n")))
	err := begun.Decode(&struct{}{})
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}
