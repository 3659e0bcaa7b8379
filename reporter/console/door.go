package console

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// Door is where a console listens, and the secret that opens it. The state
// folder keeps both, so that an open page and a scraper outlast a restart.
type Door struct {
	listener *net.TCPListener
	secret   string
	// names are the host names that lead here. The URL has the first.
	names []string
}

var (
	secretForm = regexp.MustCompile(`^[A-Z2-7]{26,}$`)
	portForm   = regexp.MustCompile(`^\d{1,5}$`)
)

// Open listens on HOST:PORT. Without a host that is loopback, and without an
// address it is the port of the last console here, or any if that one is taken.
func Open(stateDir, address string) (*Door, error) {
	if err := os.MkdirAll(stateDir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot create the state folder: %w", err)
	}
	secretFile, portFile := filepath.Join(stateDir, "console.secret"), filepath.Join(stateDir, "console.port")
	d := &Door{secret: cmp.Or(recall(secretFile, secretForm), rand.Text())}
	err := d.listen(cmp.Or(address, ":"+recall(portFile, portForm)))
	if err != nil && address == "" {
		err = d.listen(":0")
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(remember(secretFile, d.secret), remember(portFile, d.port())); err != nil {
		_ = d.listener.Close()
		return nil, fmt.Errorf("cannot write in the state folder: %w", err)
	}
	return d, nil
}

func (d *Door) listen(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:8080", address)
	}
	host = cmp.Or(host, "127.0.0.1")
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return fmt.Errorf("the console cannot %w", err)
	}
	d.listener, d.names = listener.(*net.TCPListener), []string{strings.ToLower(host)}
	if d.address().IP.IsUnspecified() {
		name, _ := os.Hostname()
		d.names = []string{"127.0.0.1", strings.ToLower(cmp.Or(name, "localhost"))}
	}
	return nil
}

func (d *Door) address() *net.TCPAddr { return d.listener.Addr().(*net.TCPAddr) }

func (d *Door) port() string { return strconv.Itoa(d.address().Port) }

// URL opens the console, and has the secret in it.
func (d *Door) URL() string {
	return "http://" + net.JoinHostPort(d.names[0], d.port()) + "/?token=" + d.secret
}

// Exposed reports whether other machines can reach the door.
func (d *Door) Exposed() bool { return !d.address().IP.IsLoopback() }

// recall trusts only a file that no one else could have read or written, so
// not one that came with a checkout. Otherwise it gives "".
func recall(path string, form *regexp.Regexp) string {
	info, err := os.Lstat(path)
	if err != nil || info.Mode() != 0o600 {
		return ""
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Geteuid() {
		return ""
	}
	text, _ := os.ReadFile(path)
	return form.FindString(strings.TrimSpace(string(text)))
}

func remember(path, text string) error {
	return renameio.WriteFile(path, []byte(text+"\n"), 0o600, renameio.WithStaticPermissions(0o600))
}
