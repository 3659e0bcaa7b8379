package mcp

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// pipes is a server's stdin and stdout, as a transport that outlasts a session:
// churn makes a new handshake on it without ending the server.
type pipes struct {
	sdk.Connection
	messages chan jsonrpc.Message
	closed   chan struct{}
	// ended is closed, after err is set, when nothing more can be read.
	ended chan struct{}
	err   error
}

func newPipes(stdout, stdin *os.File, timeout time.Duration) (*pipes, error) {
	conn, err := (&sdk.IOTransport{Reader: stdout, Writer: timedWriter{stdin, timeout}}).Connect(context.Background())
	if err != nil {
		return nil, err
	}
	p := &pipes{Connection: conn, messages: make(chan jsonrpc.Message), closed: make(chan struct{}), ended: make(chan struct{})}
	go p.read()
	return p, nil
}

func (p *pipes) read() {
	defer close(p.ended)
	for {
		message, err := p.Read(context.Background())
		if err != nil {
			p.err = err
			return
		}
		select {
		case p.messages <- message:
		case <-p.closed:
		}
	}
}

func (p *pipes) shut() {
	close(p.closed)
	_ = p.Close()
}

// Connect returns one session's view of the pipes.
func (p *pipes) Connect(context.Context) (sdk.Connection, error) {
	return &view{pipes: p, left: make(chan struct{})}, nil
}

type view struct {
	*pipes
	leave sync.Once
	left  chan struct{}
}

func (v *view) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-v.messages:
		return message, nil
	case <-v.ended:
		return nil, v.err
	case <-v.left:
		return nil, io.EOF
	}
}

func (v *view) Close() error {
	v.leave.Do(func() { close(v.left) })
	return nil
}

// timedWriter keeps a server that has stopped reading from holding a call past its time limit.
type timedWriter struct {
	*os.File
	timeout time.Duration
}

func (w timedWriter) Write(p []byte) (int, error) {
	if err := w.SetWriteDeadline(time.Now().Add(w.timeout)); err != nil {
		return 0, err
	}
	return w.File.Write(p)
}
