package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// youngSession is the age below which a refusal does not end a session, so that a server which refuses every call gets no storm of them.
const youngSession = 500 * time.Millisecond

// sessions keeps one session going, and the server if it is ours.
type sessions struct {
	setup                   *load.Setup
	command                 []string
	url                     string
	timeout, startup, churn time.Duration
	restart                 bool
	sdk                     *sdk.Client
	http                    *http.Client

	// broken says that a call went unanswered or the session was renewed, so the next answer is a recovery.
	broken atomic.Bool

	// mu is held for reading during a call, so that a renewal cuts none short.
	mu      sync.RWMutex
	server  *server
	current *session
}

type session struct {
	*sdk.ClientSession
	began time.Time
	ended atomic.Bool
}

func newSessions(s *load.Setup) (*sessions, error) {
	p := s.Params
	client, err := newHTTPClient(p.String("headers"), p.Duration("timeout"))
	return &sessions{
		setup: s, command: param.Get(p, "command", parseCommand), url: p.String("url"),
		timeout: p.Duration("timeout"), startup: p.Duration("startup"), churn: p.Duration("churn"), restart: p.Bool("restart"),
		sdk:  sdk.NewClient(&sdk.Implementation{Name: "soak-load", Version: "1"}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}}),
		http: client,
	}, err
}

// Open starts the server if it is ours, and makes the first session with it.
func (s *sessions) Open(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.startup)
	defer cancel()
	if len(s.command) > 0 {
		server, err := startServer(s.command, s.url == "", s.timeout, s.setup)
		if err != nil {
			return err
		}
		s.server = server
		go func() {
			<-server.settled
			cancel()
		}()
	}
	// An HTTP server that has just been started, by us or beside a soak, needs time to listen.
	patient := s.url != "" && (s.server != nil || s.setup.Soaked)
	err := s.handshake(ctx)
	for err != nil && patient && !isReply(err) && load.Pause(ctx, 25*time.Millisecond) {
		if latest := s.handshake(ctx); latest == nil || ctx.Err() == nil {
			err = latest
		}
	}
	if err != nil && s.server != nil {
		s.server.awaitCause()
		s.server.stop()
		return fmt.Errorf("%w%s", err, s.server.output.quote())
	}
	return err
}

func (s *sessions) handshake(ctx context.Context) error {
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: s.url, HTTPClient: s.http, MaxRetries: -1, DisableStandaloneSSE: true}
	if s.url == "" {
		transport = s.server.pipes
	}
	connected, err := s.sdk.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: s.setup.Params.String("protocol")})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the server did not answer the handshake in time: %w", context.DeadlineExceeded)
	} else if err != nil {
		return fmt.Errorf("the handshake failed: %w", err)
	}
	fresh := &session{ClientSession: connected, began: time.Now()}
	go func() {
		_ = connected.Wait() // the calls report why
		fresh.ended.Store(true)
	}()
	s.current = fresh
	return nil
}

func (s *sessions) due() bool { return s.churn > 0 && time.Since(s.current.began) >= s.churn }

// with runs call on a live session, which it first renews if that has ended or is due.
func (s *sessions) with(ctx context.Context, call func(*sdk.ClientSession) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if stale := s.current; stale.ended.Load() || s.due() {
		s.mu.RUnlock()
		err := s.renew(ctx, stale)
		s.mu.RLock()
		if err != nil {
			return s.unanswered(err)
		}
	}
	err := call(s.current.ClientSession)
	if err != nil && !isReply(err) {
		return s.unanswered(err)
	}
	// Some servers say that they have lost the session with an HTTP error around a JSON-RPC one, which the SDK does not act on.
	if errors.Is(err, &jsonrpc.Error{Code: codeRejected}) && time.Since(s.current.began) > youngSession {
		s.current.ended.Store(true)
	}
	if s.broken.Load() && s.broken.Swap(false) {
		s.setup.Meter.Recovered()
	}
	return err
}

func (s *sessions) unanswered(err error) error {
	s.broken.Store(true)
	if s.server != nil && !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, context.Canceled) {
		s.server.awaitCause()
	}
	return load.Unanswered(err)
}

func (s *sessions) renew(ctx context.Context, stale *session) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != stale {
		return nil // another motor has renewed it
	}
	if s.due() {
		// The calls that a planned renewal holds up say nothing of the server's latency.
		defer s.setup.Excuse()
	}
	s.broken.Store(true)
	_ = stale.Close() // a server that has lost the session refuses to end it
	stale.ended.Store(true)
	if s.restart && s.due() {
		return s.replaceServer(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	err := s.handshake(ctx)
	if s.url == "" && isReply(err) && s.due() {
		s.setup.Abort(fmt.Errorf("the server takes one session in its life, so churn needs restart=true: %w", err))
	}
	return err
}

func (s *sessions) replaceServer(ctx context.Context) error {
	s.http.CloseIdleConnections()
	s.server.stop()
	select {
	case <-s.setup.Stopping:
		return context.Canceled
	default:
	}
	err := s.Open(ctx)
	if err != nil && ctx.Err() == nil {
		s.setup.Abort(fmt.Errorf("restarting the server: %w", err))
	}
	return err
}

func (s *sessions) Close() {
	_ = s.current.Close()
	s.http.CloseIdleConnections()
	if s.server != nil {
		s.server.stop()
	}
}
