package e2e

import (
	"os/exec"
	"strconv"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

func needMosquittoSub(t *testing.T) string {
	return testbed.Need(t, "mosquitto_sub", "sudo apt-get install mosquitto-clients")
}

// The subscriber gets no message and prints nothing, so only its connections show how it fares.
func TestAnIdleSubscriberBehindTheProxy(t *testing.T) {
	t.Parallel()
	needMosquittoSub(t)
	w, broker := newWorkspace(t), testbed.Mosquitto(t)
	w.run(0, briefly("--broker", broker.URL, "--cycles", "5", "--fault-seconds", "0.1", "--", "mosquitto_sub", "-L", "${broker}/news")...).
		report().passed("mosquitto_sub", 5)
	if hits := w.hitsOf("mosquitto_sub"); len(hits) != 5 || hits[4] != event.FaultStall {
		t.Errorf("it was hit by %v", hits)
	}
}

func TestOnlyNarrowsTheSocketFaultOfARunningSubscriber(t *testing.T) {
	t.Parallel()
	needBorrowing(t)
	program, broker, other := needMosquittoSub(t), testbed.Mosquitto(t), testbed.Mosquitto(t)
	both := testbed.Start(t, exec.Command("sh", "-c", `"$0" -L "$1/news" & "$0" -L "$2/news"`, program, broker.URL, other.URL))
	w := newWorkspace(t)
	w.run(0, briefly("--pid", strconv.Itoa(both.PID), "--name", "both", "--only", broker.Addr, "--cycles", "3")...).report().passed("both", 3)
	for _, closed := range logged[*event.Close](w) {
		if closed.Hits[0].Connections != 1 {
			t.Errorf("cycle %d: %+v", closed.Cycle, closed.Hits)
		}
	}
	if both.Exited() {
		t.Error("the soak stopped a client that it had not started")
	}
}
