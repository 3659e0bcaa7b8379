package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

func needRedisCLI(t *testing.T) { testbed.Need(t, "redis-cli", "sudo apt-get install redis-tools") }

func TestRedisUnderEveryFault(t *testing.T) {
	t.Parallel()
	needBorrowing(t)
	needRedisCLI(t)
	w := newWorkspace(t)
	w.writeBashClient("pinger", `while printf 'PING\r\n' >&3 && read -rt 3 -u 3 reply && [[ $reply = +PONG* ]]; do sleep 0.1; done`)
	faults := []event.FaultKind{"socket", "reset", "close", "outage", "handshake", "stall", "blackhole", "command"}
	w.run(0, briefly("--broker", testbed.Redis(t).URL, "--cycles", "8", "--faults", "socket,network,blackhole,command",
		"--fault-command", "redis-cli -u ${broker} CLIENT KILL TYPE normal", "--", "./pinger")...).report().passed("pinger", len(faults))
	if got := w.hitsOf("pinger"); !slices.Equal(got, faults) {
		t.Errorf("it was hit by %v", got)
	}
}

func TestAServerThatDiesIsNotTheClientsFailure(t *testing.T) {
	t.Parallel()
	w, server := newWorkspace(t), testbed.Redis(t)
	w.writeBashClient("mute", "read -r -u 3")
	run := w.start(briefly("--broker", server.URL, "--faults", "reset", "--stall-seconds", "3", "--", "./mute")...)
	awaitLogged[*event.Recovery](w, 1)
	w.must(syscall.Kill(server.PID, syscall.SIGKILL))
	run.exits(2).says(server.Addr + " does not answer")
}

func TestAStallFindsTheClientWithoutATimeout(t *testing.T) {
	t.Parallel()
	needRedisCLI(t)
	w := newWorkspace(t)
	hang := w.run(1, briefly("--broker", testbed.Redis(t).URL, "--cycles", "2", "--faults", "reset,stall", "--fault-seconds", "2", "--stall-seconds", "4",
		"--", "sh", "-c", `while sleep 0.02; do redis-cli -u "$SOAK_BROKER" subscribe news; done`)...).report().failed("sh", event.Progress)
	if hang.Fault != event.FaultStall || !strings.Contains(hang.Message, "cycle 2") || !strings.Contains(hang.Message, "never answered") {
		t.Errorf("%+v", hang)
	}
}
