// Package rabbit lists and closes connections through RabbitMQ's management
// API. It reads and writes no events.
package rabbit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// fresh bypasses the statistics database, which lags by seconds. Without it a
// new connection is not listed, and closing it answers 404.
const fresh = "?disable_stats=true"

const (
	timeout = 10 * time.Second
	maxBody = 64 << 20
	// Parallel is how many calls at once the client keeps connections for.
	Parallel = 8
)

// ErrGone says that the broker no longer has the connection.
var ErrGone = errors.New("the connection is already gone")

// API is one broker's management API. It is safe for concurrent use.
type API struct {
	base, user, password string
	client               *http.Client
}

// New prepares calls to the API at a URL that has no credentials in it.
func New(base, user, password string) *API {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = Parallel
	return &API{base: strings.TrimRight(base, "/"), user: user, password: password, client: &http.Client{
		Transport: transport,
		Timeout:   timeout,
		// Following one would turn a DELETE into a GET, and its 200 into a hit.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Hangup closes the connections kept for later calls.
func (a *API) Hangup() { a.client.CloseIdleConnections() }

// Connection is an entry of the broker's list.
type Connection struct {
	Name string `json:"name"`
}

// Ends gives the addresses in a name such as "127.0.0.1:5 -> 127.0.0.1:5672".
// The fresh list has them nowhere else. They are invalid for any other name.
func (c Connection) Ends() (client, server netip.AddrPort) {
	from, to, _ := strings.Cut(c.Name, " -> ")
	// Some protocols add a word, such as the number of a stream.
	to, _, _ = strings.Cut(to, " ")
	return parseEnd(from), parseEnd(to)
}

func parseEnd(text string) netip.AddrPort {
	end, _ := netip.ParseAddrPort(text)
	return netip.AddrPortFrom(end.Addr().Unmap(), end.Port())
}

// Connections lists every connection that the user may see.
func (a *API) Connections(ctx context.Context) ([]Connection, error) {
	body, err := a.call(ctx, http.MethodGet, "/api/connections"+fresh+"&columns=name")
	if err != nil {
		return nil, err
	}
	var connections []Connection
	if err := json.Unmarshal(body, &connections); err != nil {
		return nil, fmt.Errorf("%s does not answer as RabbitMQ's management API does (%w): correct --management", a.base, err)
	}
	return connections, nil
}

// Close has the broker close a connection, with the protocol's own goodbye.
func (a *API) Close(ctx context.Context, c Connection) error {
	_, err := a.call(ctx, http.MethodDelete, "/api/connections/"+url.PathEscape(c.Name)+fresh)
	return err
}

func (a *API) call(ctx context.Context, method, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.base+path, nil)
	if err != nil {
		return nil, errors.New("the management API's URL is malformed: correct --management")
	}
	request.SetBasicAuth(a.user, a.password)
	request.Header.Set("X-Reason", "closed by soakctl")
	response, err := a.client.Do(request)
	if err != nil {
		// Unwrapped, the error no longer names the connection, so that equal failures read alike.
		return nil, fmt.Errorf("the management API at %s does not answer (%w): check that it runs, and --management", a.base, errors.Unwrap(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	switch status := response.StatusCode; {
	case status == http.StatusNotFound && method == http.MethodDelete:
		return nil, ErrGone
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return nil, fmt.Errorf("the management API at %s refused a %s with %s: set managementUser and managementPassword to those of an administrator",
			a.base, method, response.Status)
	case status/100 != 2:
		return nil, fmt.Errorf("the management API at %s answered a %s with %s: check --management and the broker's log", a.base, method, response.Status)
	case err != nil:
		return nil, fmt.Errorf("the management API at %s broke off its answer: %w", a.base, err)
	}
	return body, nil
}
