package testbed_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/deploy/testbed"
)

func TestForwardCarriesBothWays(t *testing.T) {
	conn, err := net.Dial("tcp", testbed.Forward(t, testbed.Echo(t)))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintln(conn, "hello")
	if line, err := bufio.NewReader(conn).ReadString('\n'); line != "hello\n" {
		t.Fatalf("got %q, %v", line, err)
	}
}

func TestNoPortIsGivenTwice(t *testing.T) {
	given := map[int]bool{}
	for range 600 {
		port := testbed.FreePort(t)
		if given[port] {
			t.Fatalf("%d was given again", port)
		}
		given[port] = true
	}
}

func TestServersEndWithTheirTest(t *testing.T) {
	for name, start := range map[string]func(testing.TB) testbed.Server{"redis": testbed.Redis, "mosquitto": testbed.Mosquitto} {
		var server testbed.Server
		t.Run(name, func(t *testing.T) { server = start(t) })
		if server.PID != 0 && testbed.Listening(server.Addr) {
			t.Errorf("%s still listens", name)
		}
	}
}

func TestServerEndsWhenTheTestProcessIsKilled(t *testing.T) {
	const role = "TESTBED_DOOMED"
	if os.Getenv(role) != "" {
		fmt.Println(testbed.Redis(t).Addr)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	testbed.Need(t, "redis-server", "sudo apt-get install redis-server")
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), role+"=1", "TMPDIR="+t.TempDir())
	out, _ := cmd.Output()
	addr := strings.TrimSpace(string(out))
	if _, _, err := net.SplitHostPort(addr); err != nil {
		t.Fatalf("no server was started: %s", out)
	}
	testbed.Eventually(t, "the server to end", func() bool { return !testbed.Listening(addr) })
}
