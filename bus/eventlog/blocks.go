package eventlog

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"

	"golang.org/x/sync/semaphore"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// blockSize is how much text one goroutine decodes at a time.
	blockSize = 128 << 10
	// blocksAhead bounds the work done ahead of the reader, and with it the memory.
	blocksAhead = 8
)

// decoded is one line of a log.
type decoded struct {
	event event.Event
	blank bool
	err   error
}

// block is a run of whole lines, which are ready once done is closed.
type block struct {
	done   chan struct{}
	weight int64
	lines  []decoded
	err    error
}

// decodeBlocks decodes a log on several cores and yields its lines in order. It
// ends early with the context.
func decodeBlocks(ctx context.Context, log io.Reader) iter.Seq2[[]decoded, error] {
	return func(yield func([]decoded, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		room := semaphore.NewWeighted(blocksAhead)
		queue := make(chan *block, blocksAhead+1)
		go cut(ctx, log, room, queue)
		for b := range queue {
			<-b.done
			if !yield(b.lines, b.err) {
				return
			}
			room.Release(b.weight)
		}
	}
}

// cut never blocks on the queue, which has a place for each unit of room and one for an error.
func cut(ctx context.Context, log io.Reader, room *semaphore.Weighted, queue chan<- *block) {
	defer close(queue)
	scanner := bufio.NewScanner(log)
	scanner.Buffer(make([]byte, blockSize), MaxLine)
	scanner.Split(wholeLines)
	for scanner.Scan() {
		b := &block{done: make(chan struct{}), weight: int64(min(1+len(scanner.Bytes())/(2*blockSize), blocksAhead))}
		if room.Acquire(ctx, b.weight) != nil {
			return
		}
		go b.decode(bytes.Clone(scanner.Bytes()))
		queue <- b
	}
	if err := scanner.Err(); err != nil && !errors.Is(err, context.Canceled) {
		b := &block{done: make(chan struct{}), err: err}
		close(b.done)
		queue <- b
	}
}

// wholeLines splits after the last newline in hand.
func wholeLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	advance = bytes.LastIndexByte(data, '\n') + 1
	if atEOF {
		advance = len(data)
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

func (b *block) decode(text []byte) {
	defer close(b.done)
	b.lines = make([]decoded, 0, bytes.Count(text, []byte("\n"))+1)
	for line := range bytes.Lines(text) {
		var d decoded
		if line = bytes.TrimSpace(line); len(line) == 0 {
			d.blank = true
		} else {
			d.event, d.err = event.Decode(line)
		}
		b.lines = append(b.lines, d)
	}
}
