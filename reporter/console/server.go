package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// maxRequest has room for an order that names 5,000 clients.
const maxRequest = 1 << 20

type server struct {
	Workspace
	live  *monitor
	shelf shelf
	// starting lets one order be checked and started at a time.
	starting sync.Mutex
	// judging lets one replay run at a time, as a soak may be measuring this machine.
	judging sync.Mutex
}

// Serve answers at the door until the context ends. A running soak goes on without it.
func Serve(ctx context.Context, door *Door, workspace Workspace) error {
	ctx, cancel := context.WithCancel(ctx)
	s := &server{Workspace: workspace, live: &monitor{stateDir: workspace.StateDir}}
	s.shelf = shelf{reportDir: s.ReportDir, stateDir: s.StateDir, lines: map[string]cachedLine{}}
	var watching sync.WaitGroup
	watching.Go(func() { s.live.watch(ctx) })
	defer watching.Wait()
	defer cancel()

	web := &http.Server{
		Handler:     guard{secret: door.secret, names: door.names, next: s.routes()},
		BaseContext: func(net.Listener) context.Context { return ctx },
		// Otherwise "OPTIONS *" is answered without the secret.
		DisableGeneralOptionsHandler: true,
		ReadHeaderTimeout:            10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	if err := web.Serve(door.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", servePage)
	mux.HandleFunc("GET /metrics", s.serveMetrics)
	mux.Handle("GET /api/live", answer(s.status))
	mux.Handle("GET /api/offer", answer(func(*http.Request) (Offer, error) { return s.Soaks.Offer() }))
	mux.Handle("GET /api/busy", answer(s.busy))
	mux.Handle("POST /api/start", answer(s.start))
	mux.Handle("POST /api/stop", answer(s.stop))
	mux.Handle("GET /api/runs", answer(s.runs))
	mux.Handle("GET /api/run", answer(s.run))
	mux.Handle("GET /api/limits", answer(s.limits))
	mux.Handle("POST /api/judge", answer(s.judgeAgain))
	mux.Handle("GET /api/compare", answer(s.compare))
	mux.Handle("GET /api/nights", answer(func(r *http.Request) (Nights, error) { return s.Nights(r.Context()) }))
	mux.Handle("GET /api/loads", answer(func(r *http.Request) (Loads, error) { return s.Loads(r.Context()) }))
	return mux
}

// refusal is an error with its HTTP status.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

// answer sends a result as JSON, and an error as plain text.
func answer[T any](handle func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
		result, err := handle(r)
		if err != nil {
			status := http.StatusUnprocessableEntity
			if refused, ok := errors.AsType[refusal](err); ok {
				status = refused.status
			}
			http.Error(w, err.Error(), status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result)
	}
}

// body refuses a key that it does not know, so that no one believes it was heeded.
func body[T any](r *http.Request) (value T, err error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&value); err == nil {
		// The server notices that a client has left only once the body is read to its end.
		_, err = io.Copy(io.Discard, r.Body)
	}
	if err != nil {
		return value, refuse(http.StatusBadRequest, "the request cannot be read: %w", err)
	}
	return value, nil
}
