package control

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/soakctl/soakctl/launcher/load"
)

// ErrTaken says that another process has the alias.
var ErrTaken = errors.New("another process runs an activity of that alias")

// Server answers for one alias.
type Server struct {
	path     string
	listener *net.UnixListener
	serving  sync.WaitGroup
}

// Listen claims alias in the state folder. Requests wait until Serve is called.
func Listen(stateDir, alias string) (*Server, error) {
	path := socketPath(stateDir, alias)
	listener, err := listen(path)
	if err != nil {
		return nil, err
	}
	return &Server{path: path, listener: listener}, nil
}

// Serve answers requests with handle in the background, until Close.
func (s *Server) Serve(handle func(Request) (load.Status, error)) {
	s.serving.Go(func() {
		for {
			conn, err := s.listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(100 * time.Millisecond) // out of descriptors, for now
			default:
				s.serving.Go(func() { answer(conn, handle) })
			}
		}
	})
}

func answer(conn net.Conn, handle func(Request) (load.Status, error)) {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(2 * time.Second))
	var request Request
	if receive(conn, &request) != nil {
		return
	}
	status, err := handle(request)
	result := reply{Status: status}
	if err != nil {
		result.Error = err.Error()
	}
	_ = conn.SetWriteDeadline(time.Now().Add(2 * time.Second))
	_ = json.NewEncoder(conn).Encode(result) // the asker may have gone
}

// Close gives the alias up, and waits for the answers that are under way.
func (s *Server) Close() {
	_ = os.Remove(s.path)
	_ = s.listener.Close()
	s.serving.Wait()
}
