package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/soakctl/soakctl/bus/borrow"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

// briefly gives the arguments of a short, fast run, with some more.
func briefly(more ...string) []string {
	return append([]string{"run", "--json", "--fast", "--warmup", "1", "--cooldown", "1"}, more...)
}

func needBorrowing(t *testing.T) {
	if err := borrow.Supported(); err != nil {
		t.Skip(err)
	}
}

// hitsOf lists the faults that hit a client, in order.
func (w *workspace) hitsOf(client string) (faults []event.FaultKind) {
	for _, closed := range logged[*event.Close](w) {
		if slices.ContainsFunc(closed.Hits, func(h event.Hit) bool { return h.Client == client && h.Connections > 0 }) {
			faults = append(faults, closed.Fault)
		}
	}
	return faults
}

// writeBashClient makes a client that dials the broker as descriptor 3, and again whenever its session ends.
func (w *workspace) writeBashClient(name, session string) {
	w.Helper()
	w.write(name, `#!/usr/bin/env bash
trap '' PIPE
address=${SOAK_BROKER#*://}
while sleep 0.02; do
  { %s; } 3<>"/dev/tcp/${address/://}"
done
`, session)
}

func TestAClientThatNeverSpeaksPassesTheNetworkFaults(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.writeBashClient("mute", "read -r -u 3")
	w.run(0, briefly("--broker", "tcp://"+testbed.Echo(t), "--cycles", "6", "--", "./mute")...).report().passed("mute", 6)
}

func TestAClientThatHoardsConnectionsIsReported(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	// From its first reconnection on, it holds a second connection.
	w.writeBashClient("hoarder", `[[ $again ]] && exec 4<>"/dev/tcp/${address/://}"; again=1; read -r -u 3`)
	run := w.run(0, briefly("--broker", "tcp://"+testbed.Echo(t), "--faults", "reset", "--cycles", "3", "--", "./hoarder")...)
	if found := run.says("ends with 2 live connections and began with 1").report().Findings; found[0].Status != event.StatusSuspect {
		t.Errorf("%+v", found)
	}
}

func TestTLSPassesThroughTheProxy(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "openssl", "sudo apt-get install openssl")
	var requests atomic.Int64
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	w := newWorkspace(t)
	w.write("client", `#!/bin/sh
while sleep 0.02; do
  printf 'GET / HTTP/1.1\r\nHost: a\r\n\r\n' | openssl s_client -quiet -connect "${SOAK_BROKER#https://}"
done
`)
	w.run(0, briefly("--broker", server.URL, "--faults", "reset,close,outage,handshake", "--cycles", "4", "--", "./client")...).
		report().passed("client", 4)
	if requests.Load() < 2 {
		t.Errorf("the server had %d requests", requests.Load())
	}
}

func TestTheSocketFaultNeedsNoRoot(t *testing.T) {
	t.Parallel()
	needBorrowing(t)
	if os.Geteuid() != 0 {
		t.Skip("the other tests already ran as an ordinary user")
	}
	setpriv := testbed.Need(t, "setpriv", "sudo apt-get install util-linux")
	w, server := newWorkspace(t), "tcp://"+testbed.Echo(t)
	w.must(os.Chmod(filepath.Dir(w.dir), 0o755))
	w.must(os.Chmod(w.dir, 0o777))
	asNobody := func(args ...string) *command {
		return w.startProgram(setpriv, append([]string{"--reuid=65534", "--regid=65534", "--clear-groups", "soakctl"}, briefly(args...)...)...)
	}
	asNobody("--cycles", "3", "--", "echoclient", "-quiet", server).exits(0).report().passed("echoclient", 3)

	roots := testbed.Start(t, exec.Command(filepath.Join(bin, "echoclient"), "-quiet", server))
	asNobody("--pid", strconv.Itoa(roots.PID)).exits(2).says("belongs to user 0", "run soakctl as that user or as root")
}

func TestAFaultThatCannotReachIsRefusedBeforeAnythingStarts(t *testing.T) {
	t.Parallel()
	server, nothing := "tcp://"+testbed.Echo(t), "redis://127.0.0.1:"+strconv.Itoa(testbed.FreePort(t))
	for args, remedy := range map[string]string{
		"--faults reset":                   "give --broker",
		"--keep --broker " + server:        "--keep",
		"--broker " + nothing:              "start it, or correct --broker",
		"--broker gopher://127.0.0.1":      "add one to the broker's URL",
		"--faults command":                 "--fault-command",
		"--faults reset,flood":             "blackhole",
		"--faults none,socket":             "does not mix",
		"--faults socket --only 127.0.0.1": "HOST:PORT",
	} {
		w := newWorkspace(t)
		w.run(2, slices.Concat([]string{"run"}, strings.Fields(args), []string{"--", "touch", "started"})...).says(remedy)
		if len(w.glob("started")) > 0 {
			t.Errorf("%s: the client was started", args)
		}
	}
}
