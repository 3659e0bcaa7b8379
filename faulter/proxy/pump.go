package proxy

import (
	"errors"
	"io"
	"net"
)

const (
	bufferSize = 16 << 10
	// bulkSize is how much one turn of splicing moves.
	bulkSize = 16 << 20
)

// bulkTurns bounds the directions that splice at once in this process. Each
// holds a pipe, which is two descriptors and a share of the user's pipe memory.
var bulkTurns = make(chan struct{}, 32)

// pump copies until from ends, which is no error. Small messages go through a
// buffer, which takes the fewest system calls. A full buffer suggests a stream,
// which io.CopyN splices on Linux without copying it.
//
// interrupt is asked once, when the first bytes have come, and true ends the
// copy without them.
func pump(to, from *net.TCPConn, interrupt func() bool) error {
	buffer := make([]byte, bufferSize)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			if interrupt != nil && interrupt() {
				return nil
			}
			interrupt = nil
			_, err = to.Write(buffer[:n])
		}
		if err == nil && n == len(buffer) {
			err = bulk(to, from)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func bulk(to, from *net.TCPConn) error {
	select {
	case bulkTurns <- struct{}{}:
		_, err := io.CopyN(to, from, bulkSize)
		<-bulkTurns
		return err
	default:
		return nil
	}
}
