package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/loadtest"
	"github.com/soakctl/soakctl/launcher/load/mcp"
)

// TestMain lets the test binary be the server: mcp.test serve PIDFILE [ADDRESS].
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "serve" {
		os.Exit(m.Run())
	}
	pids, err := os.OpenFile(os.Args[2], os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		panic(err)
	}
	fmt.Fprintln(pids, os.Getpid())
	if len(os.Args) > 3 {
		panic(http.ListenAndServe(os.Args[3], handler()))
	}
	_ = newServer().Run(context.Background(), &sdk.StdioTransport{})
}

func newServer() *sdk.Server {
	type input struct {
		Text string `json:"text"`
	}
	s := sdk.NewServer(&sdk.Implementation{Name: "echo"}, nil)
	sdk.AddTool(s, &sdk.Tool{Name: "echo"}, func(ctx context.Context, _ *sdk.CallToolRequest, in input) (*sdk.CallToolResult, input, error) {
		switch in.Text {
		case "fail":
			return nil, in, errors.New("out of cheese")
		case "hang":
			<-ctx.Done()
		case "crash 5":
			fmt.Fprintln(os.Stderr, "assertion failed")
			os.Exit(7)
		}
		return nil, in, nil
	})
	return s
}

func handler() http.Handler {
	s := newServer()
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil)
}

// child returns the words that start the server, and a function that lists the pids it has had.
func child(t *testing.T, transport string) (words []string, pids func() []int) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "pids")
	words = []string{fmt.Sprintf("command='%s' serve '%s'", os.Args[0], file)}
	if transport == "http" {
		addr := fmt.Sprint("127.0.0.1:", testbed.FreePort(t))
		words = []string{fmt.Sprintf(`command=[%q, "serve", %q, %q]`, os.Args[0], file, addr), "url=http://" + addr + "/mcp"}
	}
	return words, func() (pids []int) {
		text, _ := os.ReadFile(file)
		for field := range strings.FieldsSeq(string(text)) {
			pid, _ := strconv.Atoi(field)
			pids = append(pids, pid)
		}
		return pids
	}
}

func allGone(t *testing.T, pids []int) {
	t.Helper()
	for _, pid := range pids {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("server %d is still running", pid)
		}
	}
}

func TestCalls(t *testing.T) {
	for _, transport := range []string{"stdio", "http"} {
		for _, c := range []struct {
			words                       []string
			published, consumed, failed int64
			message                     string
		}{
			{nil, 6, 6, 0, ""},
			{[]string{`arguments={"text":"fail"}`}, 6, 0, 6, "out of cheese"},
			{[]string{"op=nothing"}, 6, 0, 6, "unknown tool"},
			{[]string{`arguments={"text":"hang"}`, "timeout=30ms"}, 0, 0, 6, "no answer within 30ms"},
		} {
			words, pids := child(t, transport)
			words = append(append(words, "cycles=6", "threads=2", "errors=count"), c.words...)
			got := loadtest.Run(t, mcp.Driver, words...)
			if got.State != load.Finished || got.Published != c.published || *got.Consumed != c.consumed || got.Failed != c.failed || !strings.Contains(got.Error, c.message) {
				t.Errorf("%s %v: got %+v", transport, c.words, got)
			}
			allGone(t, pids())
		}
	}
}

func TestACrashIsNeverHidden(t *testing.T) {
	for _, transport := range []string{"stdio", "http"} {
		for _, policy := range []string{"errors=stop", "errors=ignore"} {
			words, pids := child(t, transport)
			got := loadtest.Run(t, mcp.Driver, append(words, policy, `arguments={"text":"crash {cycle}"}`, "churn=1h", "restart=true")...)
			if got.State != load.Failed || !strings.Contains(got.Error, "exit status 7") || !strings.Contains(got.Error, "assertion failed") || len(pids()) != 1 {
				t.Errorf("%s %s: got %+v", transport, policy, got)
			}
		}
	}
}

func TestChurnRestartsOnlyWhenAsked(t *testing.T) {
	for _, c := range []struct {
		transport string
		restart   bool
	}{{"stdio", true}, {"http", true}, {"http", false}} {
		goroutines := runtime.NumGoroutine()
		words, pids := child(t, c.transport)
		a := loadtest.Start(t, mcp.Driver, append(words, "churn=50ms", "threads=2", "rate=200", fmt.Sprint("restart=", c.restart))...)
		loadtest.Until(t, a, "three renewals", func(s load.Status) bool { return s.Recoveries >= 3 })
		if got := loadtest.Stop(t, a); got.State != load.Stopped || got.Failed != 0 || (len(pids()) > 1) != c.restart {
			t.Errorf("%+v: %d servers, %+v", c, len(pids()), got)
		}
		allGone(t, pids())
		testbed.Eventually(t, "no goroutine left over", func() bool { return runtime.NumGoroutine() <= goroutines })
	}
}

func TestAStopInMidRestartIsNoFailure(t *testing.T) {
	ending := filepath.Join(t.TempDir(), "ending")
	lingers := fmt.Sprintf(`command=["sh", "-c", "\"$@\"; touch \"$0\"; sleep 1", %q, %q, "serve", %q]`, ending, os.Args[0], ending+".pids")
	a := loadtest.Start(t, mcp.Driver, lingers, "churn=50ms", "restart=true", "threads=2", "rate=200")
	testbed.Eventually(t, "the first server to end", func() bool {
		_, err := os.Stat(ending)
		return err == nil
	})
	if got := loadtest.Stop(t, a); got.State != load.Stopped || got.Failed != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAPlannedRestartLeavesNoBacklog(t *testing.T) {
	const startup = 500 * time.Millisecond
	slow := fmt.Sprintf(`command=["sh", "-c", "sleep %g; exec \"$@\"", "sh", %q, "serve", %q]`,
		startup.Seconds(), os.Args[0], filepath.Join(t.TempDir(), "pids"))
	// A burst of 1 never catches up, so the start-ups would add up in the wait.
	a := loadtest.Start(t, mcp.Driver, slow, "churn=50ms", "restart=true", "rate=100,1")
	loadtest.Until(t, a, "five renewals", func(s load.Status) bool { return s.Recoveries >= 5 })
	if got := loadtest.Stop(t, a).Wait; got.MaxMs >= float64(3*startup.Milliseconds()) {
		t.Errorf("calls waited %+v", got)
	}
}

func TestChurnOverStdioNamesTheRemedy(t *testing.T) {
	words, pids := child(t, "stdio")
	if got := loadtest.Run(t, mcp.Driver, append(words, "churn=20ms")...); !strings.Contains(got.Error, "restart=true") || len(pids()) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestServersThatCannotStart(t *testing.T) {
	for command, want := range map[string]string{
		"./no-such-server":                       "no such file",
		`sh -c 'echo bad config >&2; exit 3'`:    "(exit status 3); its last output: bad config",
		`sh -c 'echo $1 >&2' --password hunter2`: "its last output: ***",
		`sh -c 'echo Welcome; exec cat >&2'`:     "carries no more JSON-RPC",
		`sh -c 'exec 3>&1; exec cat >/dev/null'`: "did not answer the handshake",
	} {
		startup := time.Minute
		if strings.Contains(want, "did not answer") {
			startup = 100 * time.Millisecond
		}
		a, err := loadtest.Prepare(t, mcp.Driver, "command="+command, fmt.Sprint("startup=", startup))
		if err == nil {
			err = a.Start(t.Context())
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", command, err, want)
		}
	}
}

func TestRecoversFromFaultsAndFromALostSession(t *testing.T) {
	var current atomic.Value
	current.Store(handler())
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer key" {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		current.Load().(http.Handler).ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	relay := loadtest.NewRelay(t, s.Listener.Addr().String())
	a := loadtest.Start(t, mcp.Driver, "url=http://"+relay.Addr, "headers=Authorization: Bearer key", "rate=200", "errors=count", "timeout=500ms")
	for _, greeting := range []loadtest.Greeting{loadtest.Refuse, loadtest.Drop, loadtest.Ignore} {
		loadtest.Recover(t, a, func() {
			failed := a.Status().Failed
			relay.Greet(greeting)
			relay.Cut(true)
			loadtest.Until(t, a, "failures", func(s load.Status) bool { return s.Failed > failed+1 })
			relay.Greet(loadtest.Pass)
		})
	}
	loadtest.Recover(t, a, func() { current.Store(handler()) })
}

func TestBadParametersAreRefused(t *testing.T) {
	for word, want := range map[string]string{
		"command=a | b":  "no shell runs",
		"command=[]":     "empty",
		"restart=true":   "churn=",
		"arguments=[1]":  "not a JSON map",
		"headers=A: b":   "add url=",
		"protocol=1.0.0": "2025-11-25",
	} {
		if _, err := loadtest.Prepare(t, mcp.Driver, "command=server", word); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", word, err, want)
		}
	}
}
