package e2e

import (
	"syscall"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

func TestAnAgentRunsOnlyWhatItsOwnFileDefines(t *testing.T) {
	t.Parallel()
	node, address := loneNATS(t, "")
	url := "nats://" + address
	edge := echoWorkspace(t, oneClient)
	agent := edge.startAgent("edge", url)
	edge.run(2, "agent", "--bus", url, "--name", "edge", "-f", "soak.yaml").says("already on this bus")

	w := echoWorkspace(t, "cycles: 2\nlaunch: {one: {host: edge}, other: {host: edge}, stray: {host: nowhere}}")
	w.run(2, "run").says("--bus URL")
	w.run(2, "run", "--bus", url, "--clients", "other").says(`its file defines no client "other"`)
	w.run(2, "run", "--bus", url, "--clients", "one,stray").says("no agent called nowhere")
	w.run(2, "run", "--bus", url, "--clients", "one", "--faults", "command", "--fault-command", "touch "+w.path("ran")).says("edge", "faultCommand")
	if started := logged[*event.Started](w); len(started) > 0 || len(w.glob("ran")) > 0 {
		t.Errorf("it started %+v, and left %v", started, w.glob("ran"))
	}

	w = echoWorkspace(t, "launch: {one: {host: edge}}")
	run := w.start("run", "--json", "--bus", url, "--cycles", "1000")
	awaitLogged[*event.Recovery](w, 1)
	echoWorkspace(t, "launch: {one: {host: edge}}").run(2, "run", "--bus", url).says("busy with the run")
	run.signal(syscall.SIGINT).exits(2)
	w.hasNoDoubles()
	w.keepsSecret(echoPassword, agent)
	node.awaitNoStreams(t)
	agent.signal(syscall.SIGTERM).exits(0)
}

func TestAnAgentThatIsStoppedOrKilledFailsItsClientsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	_, address := loneNATS(t, "")
	url := "nats://" + address
	for signal, code := range map[syscall.Signal]int{syscall.SIGTERM: 0, syscall.SIGKILL: -1} {
		edge := echoWorkspace(t, oneClient)
		agent := edge.startAgent("edge", url)
		w := echoWorkspace(t, "launch: {one: {host: edge}}")
		run := w.start("run", "--json", "--bus", url)
		awaitLogged[*event.Recovery](w, 2)
		agent.signal(signal).exits(code)
		edge.awaitQuiet()
		// One that comes back, as under systemd, does not pass for the one that was lost.
		again := edge.startAgent("edge", url)
		w.contains(run.exits(1).report().failed("one", event.Liveness).Message, "agent was lost")
		again.signal(syscall.SIGTERM).exits(0)
	}
}
