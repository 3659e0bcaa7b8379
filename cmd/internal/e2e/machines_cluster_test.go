package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

// site is a hub with a cluster of three NATS servers, and machines wired to it.
// Each is a network namespace, and none has a way out.
type site struct {
	t     *testing.T
	hub   namespace
	nodes []natsNode
}

const (
	hubAddress  = "10.77.0.1"
	busPassword = "Qm41-bus-secret"
	// siteBroker is each machine's own echo server.
	siteBroker = "127.0.0.1:7000"
)

func newSite(t *testing.T) *site {
	testbed.Need(t, "ip", "sudo apt-get install iproute2")
	s := &site{t: t, hub: newNamespace(t, "--net")}
	s.hub.shell("ip link add wires type bridge; ip address add %s/24 dev wires; ip link set wires up", hubAddress)
	s.startBroker(s.hub)
	for n := range 3 {
		s.nodes = append(s.nodes, startNATS(t, fmt.Sprintf(`
server_name: node%[1]d
listen: "%[2]s:422%[1]d"
authorization {user: soak, password: %[3]q}
cluster {name: site, listen: "127.0.0.1:622%[1]d", routes: ["nats://127.0.0.1:6220", "nats://127.0.0.1:6221", "nats://127.0.0.1:6222"]}`,
			n, hubAddress, busPassword), append([]string{"nsenter"}, s.hub.enter()...)...))
	}
	for _, node := range s.nodes {
		node.Await(t, func() bool { return strings.Contains(node.Output(), "metadata leader") })
	}
	return s
}

func (s *site) startBroker(machine namespace) {
	machine.shell("ip link set lo up")
	broker := testbed.Start(s.t, exec.Command("nsenter", machine.enter(needPoolClient(s.t), "-serve", siteBroker)...))
	broker.Await(s.t, func() bool { return broker.Output() != "" })
}

func (s *site) url(node int) string {
	return fmt.Sprintf("nats://soak:%s@%s:422%d", busPassword, hubAddress, node)
}

// agent wires up the nth machine, and starts an agent there that knows of one node.
func (s *site) agent(n int, name, launch string, node int) *command {
	machine := newNamespace(s.t, "--net")
	s.hub.shell("ip link add %[1]s type veth peer name eth0 netns %[2]d; ip link set %[1]s master wires up", name, machine.holder)
	machine.shell("ip address add 10.77.0.%d/24 dev eth0; ip link set eth0 up", 10+n)
	s.startBroker(machine)
	w := newWorkspace(s.t)
	w.write("soak.yaml", "broker: tcp://%s\nlaunch: %s\n", siteBroker, launch)
	return w.startIn(machine, "agent", "--bus", s.url(node), "--name", name, "-f", "soak.yaml").awaitSaid("waiting for a run", 1)
}

func (s *site) workspace(launch string) *workspace {
	w := newWorkspace(s.t)
	w.write("soak.yaml", "broker: tcp://%s\nfast: true\nwarmupSeconds: 1\ncooldownSeconds: 1\nfaultSeconds: 0.05\nlaunch: %s\n", siteBroker, launch)
	return w
}

// streamLeader is the node that leads the one stream on the cluster.
func (s *site) streamLeader() (leader int) {
	testbed.Eventually(s.t, "the stream's leader", func() bool {
		leader = slices.IndexFunc(s.nodes, func(n natsNode) bool { return strings.Contains(n.Output(), "new stream leader") })
		return leader >= 0
	})
	return leader
}

func TestARunAcrossMachinesOutlivesANodeAndNeverPassesALostAgentsClients(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	east := s.agent(1, "east", "{steady: {command: [echoclient]}, leaky: {command: [echoclient, -leak, 1]}}", 1)
	west := s.agent(2, "west", "{far: {command: [echoclient]}}", 2)
	w := s.workspace("{near: {command: [echoclient]}, steady: {host: east}, leaky: {host: east}, far: {host: west}}")
	run := w.startIn(s.hub, "run", "--json", "--bus", s.url(0), "--cycles", "24")
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the run:\n%s\neast:\n%s\nwest:\n%s", &run.stderr, &east.stderr, &west.stderr)
			for _, node := range s.nodes {
				t.Log(node.Output())
			}
		}
	})

	awaitLogged[*event.Fault](w, 3)
	leader := s.streamLeader()
	w.must(syscall.Kill(s.nodes[leader].PID, syscall.SIGKILL))
	awaitLogged[*event.Fault](w, len(logged[*event.Fault](w))+3)
	// Whichever of the three was told of the dead node alone, its new stage must find another.
	for _, host := range []*command{run, east, west} {
		host.signalStage("sampler", syscall.SIGKILL)
	}
	awaitLogged[*event.Restart](w, 3)
	awaitLogged[*event.Fault](w, len(logged[*event.Fault](w))+3)
	s.hub.shell("ip link set west down")

	report := run.exits(1).report()
	if got := report.failures(); got != "far:liveness leaky:descriptors" {
		t.Errorf("the failures are %q: %+v", got, report.Findings)
	}
	report.passed("near", 22)
	report.passed("steady", 22)
	w.contains(report.failed("far", event.Liveness).Message, "agent was lost")
	w.contains(w.read("reports/*.md"), "the agent west was lost", "the sampler@east was restarted")
	w.hasNoDoubles()
	w.keepsSecret(busPassword, run)
	w.replaysByteForByte(1)
	for i, node := range s.nodes {
		if i != leader {
			node.awaitNoStreams(t)
		}
	}

	// Each agent stops its loads, with or without word from the run, and serves the next one.
	for _, agent := range []*command{east, west} {
		if left := agent.awaitSaid("left the run", 1).w.processes(); len(left) != 1 {
			t.Errorf("an agent has the processes %v", left)
		}
	}
	returns := strings.Count(west.stderr.String(), "back on the bus")
	s.hub.shell("ip link set west up")
	west.awaitSaid("back on the bus", returns+1)
	next := s.workspace("{steady: {host: east}, far: {host: west}}")
	report = next.startIn(s.hub, "run", "--json", "--bus", s.url((leader+1)%3), "--cycles", "3").exits(0).report()
	report.passed("far", 3)
}

func TestRunsThatShareAClusterDoNotSeeEachOther(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// The two clients have one name, so that a stray event would count.
	clean, leaky := s.workspace("{one: {command: [echoclient]}}"), s.workspace("{one: {command: [echoclient, -leak, 2]}}")
	first := clean.startIn(s.hub, "run", "--json", "--bus", s.url(0), "--cycles", "15")
	second := leaky.startIn(s.hub, "run", "--json", "--bus", s.url(1), "--cycles", "15")
	awaitLogged[*event.Recovery](clean, 1)
	watch := clean.start("watch", "--json")
	testbed.Eventually(t, "both streams on every node", func() bool {
		return !slices.ContainsFunc(s.nodes, func(n natsNode) bool { return len(n.streams()) != 2 })
	})
	first.exits(0).report().passed("one", 15)
	second.exits(1).report().failed("one", event.Descriptors)
	if got := watch.exits(0).stdout.String(); got != clean.read(logPattern) {
		t.Errorf("watch --json differs from the log:\n%s", got)
	}
	clean.hasNoDoubles()
	leaky.hasNoDoubles()
	for _, node := range s.nodes {
		node.awaitNoStreams(t)
	}
}
