package e2e

import (
	"flag"
	"strconv"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/server"
	"github.com/soakctl/soakctl/deploy/testbed"
)

var engineCycles = flag.Int("engine-cycles", 40, "faults in the soaks of the load engine's broker drivers")

func TestTheNATSDriverIsCleanUnlessALeakIsPlanted(t *testing.T) {
	t.Parallel()
	target, err := server.StartTarget()
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	soakDriver(t, "nats", target.URL())
}

func TestTheAMQPDriverIsCleanUnlessALeakIsPlanted(t *testing.T) {
	t.Parallel()
	soakDriver(t, "amqp", testbed.RabbitMQ(t).URL)
}

func soakDriver(t *testing.T, driver, broker string) {
	w := newWorkspace(t)
	w.write("soak.yaml", `
broker: %s
fast: true
faults: network
faultSeconds: 0.1
warmupSeconds: 5
cooldownSeconds: 2
launch:
  clean:   {activity: {driver: %[2]s, rate: 50, samples: 10, threads: 4}}
  files:   {activity: {driver: %[2]s, rate: 20, samples: 10, leak: descriptors}}
  workers: {activity: {driver: %[2]s, rate: 20, samples: 10, leak: threads}}
  heap:    {activity: {driver: %[2]s, rate: 20, samples: 10, leak: memory}}
`, broker, driver)
	report := w.run(1, "run", "--json", "--strict", "--cycles", strconv.Itoa(*engineCycles)).report()
	report.passed("clean", *engineCycles*95/100)
	report.failed("files", event.Descriptors)
	report.failed("workers", event.Threads)
	report.failed("heap", event.Memory)
}
