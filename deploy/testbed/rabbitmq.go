package testbed

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Rabbit is a private RabbitMQ node. Its URL has the user and password in it.
type Rabbit struct {
	Server
	// Management is the API's URL, without credentials.
	Management string
	// Password is random, so that a test can search any output for it.
	User, Password string
}

// URLVia is the broker's URL with another HOST:PORT, such as a forwarder's.
func (r Rabbit) URLVia(addr string) string {
	return fmt.Sprintf("amqp://%s:%s@%s", r.User, r.Password, addr)
}

const rabbitConfig = `listeners.tcp.1 = 127.0.0.1:%d
management.tcp.ip = 127.0.0.1
management.tcp.port = %d
default_user = %s
default_pass = %s
log.console = true
log.console.level = warning
log.file = false
`

// lightVM has one scheduler of each kind and no busy waiting, and keeps the
// distribution port on loopback.
const lightVM = "+S 1:1 +SDcpu 1:1 +SDio 2 +sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}"

// RabbitMQ starts a node with the management plugin. That takes ten seconds or
// more, so subtests should share one.
func RabbitMQ(t testing.TB) Rabbit {
	t.Helper()
	const install = "sudo apt-get install rabbitmq-server"
	// Debian's command on PATH is a wrapper that switches user.
	program := "/usr/lib/rabbitmq/bin/rabbitmq-server"
	if _, err := os.Stat(program); err != nil {
		program = Need(t, "rabbitmq-server", install)
	}
	epmd := Need(t, "epmd", install)

	dir := t.TempDir()
	amqpPort, httpPort, distPort, epmdPort := FreePort(t), FreePort(t), FreePort(t), FreePort(t)
	r := Rabbit{Management: "http://" + address(httpPort), User: "soaker", Password: "pw" + rand.Text()}

	// Erlang would otherwise start a port mapper that outlives the test.
	mapper := Start(t, exec.Command(epmd, "-address", loopback, "-port", strconv.Itoa(epmdPort)))
	mapper.Await(t, func() bool { return Listening(address(epmdPort)) })

	cmd := exec.Command(program)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(),
		"HOME="+dir,
		"ERL_EPMD_ADDRESS="+loopback,
		"ERL_EPMD_PORT="+strconv.Itoa(epmdPort),
		"RABBITMQ_DIST_PORT="+strconv.Itoa(distPort),
		fmt.Sprintf("RABBITMQ_NODENAME=soak%d@localhost", amqpPort),
		"RABBITMQ_CONFIG_FILE="+writeFile(t, dir, "rabbitmq.conf", fmt.Sprintf(rabbitConfig, amqpPort, httpPort, r.User, r.Password)),
		"RABBITMQ_ADVANCED_CONFIG_FILE="+writeFile(t, dir, "advanced.config", "[].\n"),
		"RABBITMQ_CONF_ENV_FILE="+writeFile(t, dir, "env.conf", ""),
		"RABBITMQ_ENABLED_PLUGINS_FILE="+writeFile(t, dir, "plugins", "[rabbitmq_management].\n"),
		"RABBITMQ_MNESIA_BASE="+filepath.Join(dir, "data"),
		"RABBITMQ_LOG_BASE="+filepath.Join(dir, "log"),
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="+lightVM,
		// This makes the script exec the VM, and not put it in another process group.
		"RUNNING_UNDER_SYSTEMD=true",
	)
	node, addr := Start(t, cmd), address(amqpPort)
	node.Await(t, func() bool { return Listening(addr) && r.answers() })
	r.Server = Server{URL: r.URLVia(addr), Addr: addr, Port: amqpPort, PID: node.PID}
	return r
}

func (r Rabbit) answers() bool {
	request, err := http.NewRequest(http.MethodGet, r.Management+"/api/whoami", nil)
	if err != nil {
		return false
	}
	request.SetBasicAuth(r.User, r.Password)
	request.Close = true
	response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
