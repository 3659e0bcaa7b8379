package console

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// served is a console on loopback, with none of the other stages behind it.
type served struct {
	*testing.T
	Workspace
	door *Door
}

func serve(t *testing.T) served {
	dir := t.TempDir()
	s := served{T: t, Workspace: Workspace{Dir: dir, StateDir: filepath.Join(dir, "state"), ReportDir: filepath.Join(dir, "reports")}}
	s.Nights = func(context.Context) (Nights, error) { return Nights{}, nil }
	s.door = open(t, s.StateDir, "")
	ended := make(chan error)
	go func() { ended <- Serve(t.Context(), s.door, s.Workspace) }()
	t.Cleanup(func() { must(t, <-ended) })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, stateDir, address string) *Door {
	t.Helper()
	door, err := Open(stateDir, address)
	must(t, err)
	t.Cleanup(func() { _ = door.listener.Close() })
	return door
}

// send takes a request line, and headers as names and values in turn.
func (s served) send(line string, headers ...string) (status int, body string) {
	s.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.Context(), method, "http://"+s.door.address().String()+path, nil)
	must(s.T, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(s.T, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(s.T, err)
	return response.StatusCode, string(text)
}

func (s served) get(path string) (status int, body string) {
	s.Helper()
	return s.send("GET "+path, "Authorization", "Bearer "+s.door.secret)
}

func (s served) write(name, text string) {
	s.Helper()
	path := filepath.Join(s.Dir, name)
	must(s.T, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s.T, os.WriteFile(path, []byte(text), 0o644))
}

func TestEveryRequestNeedsTheSecretAndItsOwnHostAndOrigin(t *testing.T) {
	s := serve(t)
	bearer, own := "Bearer "+s.door.secret, s.door.address().String()
	refused := map[int][][]string{
		http.StatusUnauthorized: {
			{}, {"Authorization", "Bearer "}, {"Authorization", bearer + "A"}, {"Authorization", bearer[:len(bearer)-1]},
			{"Cookie", "token=" + s.door.secret},
		},
		http.StatusForbidden: {
			{"Host", "rebound.example"}, {"Host", "localhost.example:" + s.door.port()}, {"Host", "127.0.0.1.example"}, {"Host", "192.0.2.1"},
			{"Origin", "http://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "http://" + own + ".example"},
			{"Host", "rebound.example", "Origin", "http://rebound.example"},
		},
	}
	for _, line := range []string{
		"GET /", "GET /?token=", "GET /metrics", "GET /api/live", "GET /api/offer", "GET /api/busy", "GET /api/runs", "GET /api/run", "GET /api/compare",
		"GET /api/limits", "GET /api/nights", "GET /api/loads", "POST /api/start", "POST /api/stop", "POST /api/judge", "OPTIONS /api/start", "GET /other",
	} {
		for want, cases := range refused {
			for _, headers := range cases {
				if want == http.StatusForbidden {
					headers = append(headers, "Authorization", bearer)
				}
				if status, body := s.send(line, headers...); status != want || strings.Contains(body, s.door.secret) {
					t.Errorf("%s with %q: %d %s", line, headers, status, body)
				}
			}
		}
	}
	for _, headers := range [][]string{{}, {"Origin", "http://" + own}, {"Host", "localhost:9000", "Origin", "http://localhost:9000"}, {"Host", "[::1]:9000"}} {
		if status, body := s.send("GET /?token="+s.door.secret, headers...); status != http.StatusOK {
			t.Errorf("%q: %d %s", headers, status, body)
		}
	}
	if status, _ := s.get("/api/start"); status != http.StatusMethodNotAllowed {
		t.Errorf("a link could start a soak: %d", status)
	}
}

func TestTheDoorIsKeptOnlyInPrivateFiles(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir, "")
	if first.Exposed() || open(t, t.TempDir(), ":0").Exposed() || open(t, t.TempDir(), "").secret == first.secret {
		t.Error("a door is open to others by default")
	}
	if second := open(t, dir, ""); second.secret != first.secret || second.port() == first.port() {
		t.Errorf("%s was followed by %s", first.URL(), second.URL())
	}
	must(t, os.Chmod(filepath.Join(dir, "console.secret"), 0o644))
	if open(t, dir, "").secret == first.secret {
		t.Error("a secret that others could read was used again")
	}
	for _, address := range []string{"8080", first.address().String()} {
		if _, err := Open(dir, address); err == nil || !strings.Contains(err.Error(), address) {
			t.Errorf("listening on %s: %v", address, err)
		}
	}
}

func TestRunsAreListedNewestFirstAndAPageAtATime(t *testing.T) {
	s := serve(t)
	for day := 1; day <= 28; day++ {
		s.write(fmt.Sprintf("reports/soak-202601%02d-000000.md", day), "**PASSED**")
	}
	s.write("reports/soak-20260128-000000.json", `{"verdict": "FAILED"}`)
	s.write("reports/soak-20260127-000000.json", `{"verdict": `)
	s.write("state/soak-20260129-000000.events.jsonl", "")
	s.write("reports/notes.md", "**FAILED**")
	list := func(query string) (l runList) {
		_, body := s.get("/api/runs?" + query)
		must(t, json.Unmarshal([]byte(body), &l))
		return l
	}
	first := list("")
	if got := fmt.Sprint(first.Runs[0].ID, first.Runs[0].Outcome, " ", first.Runs[1].Outcome, " ", first.Runs[2].Outcome, " ", first.More); got != "soak-20260129-000000 FAILED PASSED 4" {
		t.Errorf("the first page: %s", got)
	}
	if rest := list("after=" + first.Runs[pageOfRuns-1].ID); len(rest.Runs) != 4 || rest.More != 0 || rest.Runs[3].ID != "soak-20260101-000000" {
		t.Errorf("the second page: %+v", rest)
	}
	s.write("reports/soak-20260128-000000.json", `{"verdict": "INCOMPLETE"}`)
	if got := list("").Runs[1].Outcome; got != "INCOMPLETE" {
		t.Errorf("a report that was written again is %s", got)
	}
}

func TestARequestCannotNameAPath(t *testing.T) {
	s := serve(t)
	s.write("reports/soak-1.md", "**PASSED**")
	s.write("soak-outside.md", "**PASSED**")
	for id, want := range map[string]int{
		"soak-1": http.StatusOK, "": http.StatusNotFound, "../soak-outside": http.StatusNotFound,
		"soak-1/../../soak-outside": http.StatusNotFound, s.Dir + "/soak-outside": http.StatusNotFound,
	} {
		if status, body := s.get("/api/run?id=" + id); status != want {
			t.Errorf("%q: %d %s", id, status, body)
		}
	}
}
