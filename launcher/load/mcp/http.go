package mcp

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/soakctl/soakctl/launcher/load/param"
	"github.com/soakctl/soakctl/launcher/load/workload"
)

// newHTTPClient returns a client that dials only the URL it is given: it takes no proxy and follows no redirect.
func newHTTPClient(headers string, timeout time.Duration) (*http.Client, error) {
	compiled, err := workload.Bindings{}.Headers(headers)
	if err != nil {
		return nil, fmt.Errorf("headers: %w", err)
	}
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: timeout}).DialContext,
		TLSHandshakeTimeout: timeout,
		MaxIdleConnsPerHost: param.MaxThreads,
		IdleConnTimeout:     time.Minute,
	}
	return &http.Client{
		Transport:     callTransport{transport, compiled},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// callTransport adds the user's headers, and tells a call when its response has ended.
type callTransport struct {
	*http.Transport
	headers []workload.Header
}

func (t callTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if len(t.headers) > 0 {
		req = req.Clone(req.Context())
	}
	for _, h := range t.headers {
		req.Header.Set(h.Name, h.Value.Render(0))
	}
	response, err := t.Transport.RoundTrip(req)
	if err == nil {
		response.Body = watchedBody(req.Context(), response.Body)
	}
	return response, err
}
