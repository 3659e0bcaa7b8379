//go:build linux && !portable

package proc

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/soakctl/soakctl/deploy/testbed"
)

func TestParseStat(t *testing.T) {
	const rest = " 7 8 9 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 "
	for stat, want := range map[string]Process{
		"42 (a) S (b)) S" + rest + "1 0 555 1 1\n": {ID: ID{42, 555}, Parent: 7, Session: 9, Name: "a) S (b)"},
		"42 (ended) Z" + rest + "1 0 555 0 0\n":    {ID: ID{42, 555}, Parent: 7, Session: 9, Name: "ended", Zombie: true},
		"42 (threads) Z" + rest + "3 0 555 0 0\n":  {ID: ID{42, 555}, Parent: 7, Session: 9, Name: "threads"},
		"42 (short) S 7": {},
		"":               {},
	} {
		if got, err := parseStat([]byte(stat)); got != want || (err != nil) != (want == Process{}) {
			t.Errorf("%q: %+v, %v", stat, got, err)
		}
	}
}

func TestMetersStayWithinTheDescriptorLimit(t *testing.T) {
	self, err := Find(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	for range maxHeldFiles()/filesPerMeter + 100 {
		meter := NewMeter(self.ID)
		defer meter.Close()
		if usage, err := meter.Read(); err != nil || usage.Descriptors > maxHeldFiles()+50 {
			t.Fatalf("%+v, %v", usage, err)
		}
	}
}

func TestAControlGroupNarrowsTheMachine(t *testing.T) {
	whole := Machine{TotalKB: 8000, AvailableKB: 6000, Tasks: 100, MaxTasks: 32768}
	for want, files := range map[Machine]map[string]string{
		whole: {"memory.max": "max\n", "memory.current": "1024\n", "pids.max": "max\n"},
		{TotalKB: 1000, AvailableKB: 500, Tasks: 7, MaxTasks: 50}: {
			"memory.max": "1024000\n", "memory.current": "819200\n", "pids.max": "50\n", "pids.current": "7\n",
			"memory.stat": "anon 1\ninactive_file 204800\nactive_file 102400\n",
		},
	} {
		dir := t.TempDir()
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got := whole
		if got.narrow(dir); got != want {
			t.Errorf("%+v, want %+v", got, want)
		}
	}
}

func TestDiagnosticsAndTextAgree(t *testing.T) {
	// Java's sockets have IPv4-mapped addresses, which Go does not make.
	mapped := newTCPTable()
	mapped.addLine([]byte("0: 0000000000000000FFFF00000100007F:9C40 0000000000000000FFFF00000100007F:1628 08 0:0 0:0 0 0 0 77 1"))
	if s := mapped.sockets[77]; s.Remote.String() != "127.0.0.1:5672" || s.State != "CLOSE_WAIT" {
		t.Errorf("%+v", s)
	}

	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		if listener, err := net.Listen("tcp", address); err == nil {
			defer listener.Close()
			conn, err := net.Dial("tcp", listener.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
		}
	}
	diagnosed, err := diagnoseTable()
	if err != nil {
		t.Skip(err)
	}
	self, _ := Find(os.Getpid())
	for _, id := range SocketIDs([]ID{self.ID}) {
		// The text can skip a line while other programs' sockets come and go.
		testbed.Eventually(t, "the same socket in both", func() bool {
			text, err := readTable(self.PID)
			return err == nil && text.sockets[id] == diagnosed.sockets[id]
		})
	}
	if len(diagnosed.sockets) < 2 {
		t.Errorf("only %d sockets", len(diagnosed.sockets))
	}
}
