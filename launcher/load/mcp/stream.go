package mcp

import (
	"context"
	"io"
	"sync/atomic"
	"time"
)

const (
	// streamGrace is how long a server may take to end a stream after its answer.
	streamGrace = time.Second
	// lingerings in a row show a server that leaves its streams open.
	lingerings = 2
)

// streams lets each call's HTTP response end before the next call. The SDK
// returns at the answer, and a call that followed at once would drop the
// connection or open another, so both ends' descriptors would flicker.
type streams struct{ lingered atomic.Int32 }

type streamKey struct{}

// watch gives the context of a call, and a function that waits for its response's end.
func (s *streams) watch(ctx context.Context) (context.Context, func()) {
	if s.lingered.Load() >= lingerings {
		return ctx, func() {}
	}
	open, ended := context.WithCancel(ctx)
	return context.WithValue(ctx, streamKey{}, ended), func() {
		select {
		case <-open.Done():
			s.lingered.Store(0)
		case <-time.After(streamGrace):
			s.lingered.Add(1)
		}
	}
}

// watchedBody tells the request's call, if it is watched, when the body is closed.
func watchedBody(ctx context.Context, body io.ReadCloser) io.ReadCloser {
	if ended, ok := ctx.Value(streamKey{}).(context.CancelFunc); ok {
		return streamBody{body, ended}
	}
	return body
}

type streamBody struct {
	io.ReadCloser
	ended context.CancelFunc
}

func (b streamBody) Close() error {
	defer b.ended()
	return b.ReadCloser.Close()
}
