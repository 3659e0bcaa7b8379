package mcp_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/soakctl/soakctl/launcher/load/loadtest"
	"github.com/soakctl/soakctl/launcher/load/mcp"
)

// callsToASlowEnder makes 30 calls of a server that ends each stream only when linger returns, and counts their connections.
func callsToASlowEnder(t *testing.T, linger func(*http.Request)) (connections int) {
	t.Helper()
	var peers sync.Map
	serve := handler()
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serve.ServeHTTP(w, r)
		if r.Header.Get("Mcp-Session-Id") != "" && strings.HasPrefix(w.Header().Get("Content-Type"), "text/event-stream") {
			peers.Store(r.RemoteAddr, true)
			linger(r)
		}
	}))
	defer s.Close()
	if got := loadtest.Run(t, mcp.Driver, "url="+s.URL, "cycles=30"); got.Published != 30 || got.Failed != 0 {
		t.Fatalf("got %+v", got)
	}
	// The last call may have its answer before its handler has counted it.
	s.Close()
	for range peers.Range {
		connections++
	}
	return connections
}

func TestCallsShareAConnectionThoughTheirStreamsEndLate(t *testing.T) {
	// The handshake may leave a second connection in the pool.
	if n := callsToASlowEnder(t, func(*http.Request) { time.Sleep(10 * time.Millisecond) }); n > 2 {
		t.Errorf("the calls used %d connections", n)
	}
}

func TestAServerMayLeaveItsStreamsOpen(t *testing.T) {
	if n := callsToASlowEnder(t, func(r *http.Request) { <-r.Context().Done() }); n != 30 {
		t.Errorf("the calls used %d connections, want one each", n)
	}
}
