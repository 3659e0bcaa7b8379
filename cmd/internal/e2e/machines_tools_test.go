package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/deploy/testbed"
)

var needNATSServer = builtOnce("nats-server", "github.com/nats-io/nats-server/v2")

// natsNode is a real nats-server.
type natsNode struct {
	*testbed.Process
	store string
}

// startNATS runs a server with JetStream and more settings, under a command such as nsenter if one is given.
func startNATS(t *testing.T, settings string, under ...string) natsNode {
	t.Helper()
	node := natsNode{store: t.TempDir()}
	config := filepath.Join(t.TempDir(), "nats.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, "jetstream {store_dir: %q}\n%s\n", node.store, settings), 0o600); err != nil {
		t.Fatal(err)
	}
	command := slices.Concat(under, []string{needNATSServer(t), "--config", config})
	node.Process = testbed.Start(t, exec.Command(command[0], command[1:]...))
	node.Await(t, func() bool { return strings.Contains(node.Output(), "Server is ready") })
	return node
}

// loneNATS starts a server on loopback, and gives its HOST:PORT too.
func loneNATS(t *testing.T, settings string) (natsNode, string) {
	t.Helper()
	node := startNATS(t, "listen: '127.0.0.1:-1'\n"+settings)
	_, address, _ := strings.Cut(node.Output(), "Listening for client connections on ")
	return node, strings.Fields(address)[0]
}

// streams lists the runs' streams in the server's store.
func (n natsNode) streams() []string {
	paths, _ := filepath.Glob(filepath.Join(n.store, "jetstream", "*", "streams", "SOAK_*"))
	return paths
}

func (n natsNode) awaitNoStreams(t *testing.T) {
	t.Helper()
	testbed.Eventually(t, "the streams' removal", func() bool { return len(n.streams()) == 0 })
}

// awaitSaid waits until the command has printed a text so many times on its standard error.
func (c *command) awaitSaid(text string, times int) *command {
	c.w.Helper()
	said := func() bool { return strings.Count(c.stderr.String(), text) >= times }
	testbed.Eventually(c.w.T, fmt.Sprintf("%q", text), func() bool { return said() || c.ended() })
	if !said() {
		c.w.Fatalf("%v ended without saying %q:\n%s", c.cmd.Args[1:], text, &c.stderr)
	}
	return c
}

// startAgent serves the workspace's soak.yaml.
func (w *workspace) startAgent(name, url string) *command {
	w.Helper()
	return w.start("agent", "--bus", url, "--name", name, "-f", "soak.yaml").awaitSaid("waiting for a run", 1)
}
