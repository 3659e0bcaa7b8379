package e2e

import (
	"flag"
	"os/exec"
	"strconv"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

// Under about 200 recoveries, G1 may collect too seldom to show what is retained.
var javaRecoveries = flag.Int("java-recoveries", 240, "the length of the Java soak; 600 doubles a healthy JVM's resident memory")

func TestAJVMIsJudgedOnWhatItRetains(t *testing.T) {
	t.Parallel()
	const install = "apt-get install librabbitmq-client-java default-jdk-headless"
	w := newWorkspace(t)
	classpath := w.dir
	for _, jar := range []string{"amqp-client", "slf4j-api", "slf4j-nop"} {
		classpath += ":" + testbed.NeedFile(t, "/usr/share/java/"+jar+".jar", install)
	}
	javac := exec.Command(testbed.Need(t, "javac", install), "-cp", classpath, "-d", w.dir, testdata+"/JavaLoad.java")
	if out, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	rabbit := testbed.RabbitMQ(t)
	w.write("soak.yaml", `
broker: %s
management: %s
fast: true
cooldownSeconds: 2
launch:
  healthy:  {command: [java, -cp, %[3]q, JavaLoad, 0]}
  retainer: {command: [java, -cp, %[3]q, JavaLoad, 256]}
`, rabbit.URL, rabbit.Management, classpath)

	// The retainer is suspect inside its allowance and fails past it, so the exit code depends on the length.
	run := w.start("run", "--json", "--cycles", strconv.Itoa(*javaRecoveries))
	_ = run.cmd.Wait()
	report := run.report()
	report.passed("healthy", *javaRecoveries*9/10)
	t.Log(report.flagged("retainer", event.Memory).Message)
}
