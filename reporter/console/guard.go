package console

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// guard admits a request that has the secret, and was meant for this console.
// The secret is never a cookie, which a browser would send to every port of the host.
type guard struct {
	secret string
	// names are the host names, besides localhost, that lead here.
	names []string
	next  http.Handler
}

func (g guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	switch {
	case !g.ownHost(r):
		http.Error(w, "This console does not answer to that host name.", http.StatusForbidden)
	case !ownOrigin(r):
		http.Error(w, "This console answers only its own page.", http.StatusForbidden)
	case !g.hasSecret(r):
		header.Set("WWW-Authenticate", "Bearer")
		http.Error(w, "The secret is missing or wrong. Open the whole URL that `soakctl console` printed.", http.StatusUnauthorized)
	default:
		g.next.ServeHTTP(w, r)
	}
}

// ownHost leaves the port out, so that a tunnel may end on another.
func (g guard) ownHost(r *http.Request) bool {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	address, err := netip.ParseAddr(host)
	if err != nil {
		return host == "localhost" || slices.Contains(g.names, host)
	}
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return address.IsLoopback() || local != nil && local.AddrPort().Addr().Unmap() == address.Unmap()
}

func ownOrigin(r *http.Request) bool {
	origins := r.Header.Values("Origin")
	return len(origins) == 0 || len(origins) == 1 && strings.EqualFold(origins[0], "http://"+r.Host)
}

func (g guard) hasSecret(r *http.Request) bool {
	given, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !bearer {
		given = r.URL.Query().Get("token")
	}
	return subtle.ConstantTimeCompare([]byte(given), []byte(g.secret)) == 1
}
