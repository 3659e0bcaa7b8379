package testbed

import (
	"fmt"
	"os/exec"
	"strconv"
	"testing"
)

// Server is a private server.
type Server struct {
	// URL is what a client is given, and Addr the HOST:PORT in it.
	URL, Addr string
	Port      int
	PID       int
}

// Redis starts a Redis server that saves nothing and asks for no password.
func Redis(t testing.TB) Server {
	t.Helper()
	program := Need(t, "redis-server", "sudo apt-get install redis-server")
	port := FreePort(t)
	return serve(t, "redis", port, exec.Command(program,
		"--bind", loopback, "--port", strconv.Itoa(port), "--save", "", "--dir", t.TempDir()))
}

// Mosquitto starts an MQTT broker that asks for no password.
func Mosquitto(t testing.TB) Server {
	t.Helper()
	program := Need(t, "mosquitto", "sudo apt-get install mosquitto")
	port := FreePort(t)
	config := writeFile(t, t.TempDir(), "mosquitto.conf", fmt.Sprintf("listener %d %s\nallow_anonymous true\n", port, loopback))
	return serve(t, "mqtt", port, exec.Command(program, "-c", config))
}

func serve(t testing.TB, scheme string, port int, cmd *exec.Cmd) Server {
	t.Helper()
	process, addr := Start(t, cmd), address(port)
	process.Await(t, func() bool { return Listening(addr) })
	return Server{URL: scheme + "://" + addr, Addr: addr, Port: port, PID: process.PID}
}
