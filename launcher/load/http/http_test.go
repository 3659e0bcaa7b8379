package http_test

import (
	"fmt"
	"io"
	"net"
	nethttp "net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/http"
	"github.com/soakctl/soakctl/launcher/load/loadtest"
)

func serve(t *testing.T, handle nethttp.HandlerFunc) *httptest.Server {
	t.Helper()
	s := httptest.NewServer(handle)
	t.Cleanup(s.Close)
	return s
}

func TestRequestsFollowTheirTemplates(t *testing.T) {
	requests := make(chan string, 3)
	s := serve(t, func(_ nethttp.ResponseWriter, r *nethttp.Request) {
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		requests <- fmt.Sprintf("%s %s %s:%s [%s] [%s] %s", r.Method, r.RequestURI, user, password, r.Header.Get("X-Id"), r.Header.Get("Content-Type"), body)
	})
	path := filepath.Join(t.TempDir(), "shop.yaml")
	err := os.WriteFile(path, []byte(`
bindings:
  id: Mod(10)
  word: WeightedStrings('a "b"&c:1')
ops:
  read: GET /items/{id}?q={word}
  write:
    ratio: 2
    method: put
    url: /items
    headers: {X-Id: "n{id}"}
    body: {word: "{word}"}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	got := loadtest.Run(t, http.Driver, "url=http://u:p@"+s.Listener.Addr().String()+"/v1", "workload="+path, "cycles=12..15")
	if got.Alias != "shop" || got.Published != 3 || *got.Consumed != 3 {
		t.Fatalf("got %+v", got)
	}
	want := []string{
		`GET /v1/items/2?q=a%20%22b%22%26c u:p [] [] `,
		`PUT /v1/items u:p [n3] [application/json] {"word":"a \"b\"&c"}`,
		`PUT /v1/items u:p [n4] [application/json] {"word":"a \"b\"&c"}`,
	}
	if seen := []string{<-requests, <-requests, <-requests}; !slices.Equal(seen, want) {
		t.Errorf("got  %q\nwant %q", seen, want)
	}
}

func TestWhatCountsAsWhat(t *testing.T) {
	s := serve(t, func(w nethttp.ResponseWriter, r *nethttp.Request) {
		switch r.URL.Path {
		case "/missing":
			nethttp.NotFound(w, r)
		case "/large":
			_, _ = w.Write(make([]byte, 3<<20))
		case "/torn":
			w.Header().Set("Content-Length", "300000")
			_, _ = w.Write(make([]byte, 100000))
		case "/short":
			w.Header().Set("Content-Length", "30")
			_, _ = w.Write(make([]byte, 10))
		case "/hang":
			<-r.Context().Done()
		}
	})
	secure := httptest.NewTLSServer(s.Config.Handler)
	defer secure.Close()
	for _, c := range []struct {
		words                       []string
		published, consumed, failed int64
	}{
		{[]string{"url=" + s.URL}, 3, 3, 0},
		{[]string{"url=" + s.URL, "method=HEAD"}, 3, 3, 0},
		{[]string{"url=" + s.URL + "/large"}, 3, 3, 0},
		{[]string{"url=" + s.URL + "/missing"}, 3, 0, 3},
		{[]string{"url=" + s.URL + "/missing", "okstatus=2..|404"}, 3, 3, 0},
		{[]string{"url=" + s.URL + "/torn"}, 0, 0, 3},
		{[]string{"url=" + s.URL + "/short"}, 0, 0, 3},
		{[]string{"url=" + s.URL + "/hang", "timeout=20ms"}, 0, 0, 3},
		{[]string{fmt.Sprint("url=http://127.0.0.1:", testbed.FreePort(t))}, 0, 0, 3},
		{[]string{"url=" + secure.URL}, 0, 0, 3},
		{[]string{"url=" + secure.URL, "insecure=true"}, 3, 3, 0},
	} {
		got := loadtest.Run(t, http.Driver, append(c.words, "cycles=3", "errors=count")...)
		if got.Published != c.published || *got.Consumed != c.consumed || got.Failed != c.failed {
			t.Errorf("%v: published %d, consumed %d, failed %d: %s", c.words, got.Published, *got.Consumed, got.Failed, got.Error)
		}
	}
}

func TestAnIdleConnectionThatClosesIsNoError(t *testing.T) {
	var closed atomic.Int64
	addr := testbed.Serve(t, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 4096))
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
		_ = conn.Close()
		closed.Add(1)
	})
	a := loadtest.Start(t, http.Driver, "url=http://"+addr, "method=POST", "cycles=2", "rate=0.001")
	loadtest.Until(t, a, "the connection's end", func(s load.Status) bool { return s.Published == 1 && closed.Load() == 1 && s.Seconds > 0.1 })
	if err := a.Params.Set(map[string]string{"rate": "unlimited"}); err != nil {
		t.Fatal(err)
	}
	if got := loadtest.Await(t, a); got.Published != 2 || got.Failed != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestRecoversFromEveryFault(t *testing.T) {
	s := serve(t, func(nethttp.ResponseWriter, *nethttp.Request) {})
	relay := loadtest.NewRelay(t, s.Listener.Addr().String())
	a := loadtest.Start(t, http.Driver, "url=http://"+relay.Addr, "rate=300", "errors=count", "timeout=500ms")
	loadtest.Endure(t, a, relay, 1)
	loadtest.Recover(t, a, relay.Blackhole)
}

func TestStopCutsAHungRequestShort(t *testing.T) {
	asked := make(chan struct{})
	s := serve(t, func(_ nethttp.ResponseWriter, r *nethttp.Request) {
		close(asked)
		<-r.Context().Done()
	})
	a := loadtest.Start(t, http.Driver, "url="+s.URL, "timeout=1h")
	<-asked
	if got := loadtest.Stop(t, a); got.State != load.Stopped || got.Failed != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	for word, want := range map[string]string{
		"url=ftp://127.0.0.1":          "begins http://",
		"url=http://u:se%cret@host":    "percent-encoded",
		"op=GET /a b":                  "percent-encode",
		"op=/{nothing}":                `unknown binding "nothing"`,
		"method=GE T":                  "not an HTTP method",
		`headers={"A":"se\r\nB:cret"}`: "line break",
		`op={"body":"x","verb":"PUT"}`: `unknown field "verb"`,
	} {
		_, err := loadtest.Prepare(t, http.Driver, "url=http://127.0.0.1:1", word)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "cret") {
			t.Errorf("%s: got %v, want %s", word, err, want)
		}
	}
}
