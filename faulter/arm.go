package faulter

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/soakctl/soakctl/bus/event"
)

// Check says why the plan's faults cannot work on this machine, or is nil. It
// makes the checks that a run begins with, and leaves nothing open.
func Check(ctx context.Context, plan *event.Plan) error {
	_, err := check(ctx, plan, "")
	// No bus stands between this error and the user.
	return event.NewRedactor(plan.Secrets()).RedactError(err)
}

func (s *stage) arm(ctx context.Context) (event.Reply, error) {
	only, err := check(ctx, s.Plan, s.Host)
	if err != nil {
		return nil, err
	}
	armed := &event.Armed{Only: only}
	if s.Plan.Faults.Proxied() && len(s.clients) > 0 {
		if err := s.openProxies(armed); err != nil {
			return nil, err
		}
	}
	s.armed = armed
	return armed, nil
}

// check also gives the plan's Only, resolved.
func check(ctx context.Context, plan *event.Plan, host string) ([]netip.AddrPort, error) {
	clients := plan.ClientsOn(host)
	if len(clients) == 0 {
		return nil, nil
	}
	kinds := plan.Faults.Kinds
	for i, kind := range kinds {
		f, err := find(kind)
		if err != nil {
			return nil, err
		}
		// The proxy's faults share their checks, and the broker is dialled once.
		if kind.Proxied() && slices.ContainsFunc(kinds[:i], event.FaultKind.Proxied) {
			continue
		}
		if err := f.available(ctx, plan, clients); err != nil {
			return nil, fmt.Errorf("the %s fault cannot be used: %w", kind, err)
		}
	}
	return resolve(ctx, plan.Faults.Only)
}

// resolve gives every address of each HOST:PORT, as a client may dial any of them.
func resolve(ctx context.Context, peers []string) ([]netip.AddrPort, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var resolved []netip.AddrPort
	for _, peer := range peers {
		host, digits, _ := net.SplitHostPort(peer)
		port, err := strconv.ParseUint(digits, 10, 16)
		if err != nil || host == "" || port == 0 {
			return nil, fmt.Errorf("--only %q is not HOST:PORT, such as 127.0.0.1:6379", peer)
		}
		addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		if err != nil {
			return nil, fmt.Errorf("--only %q: %w", peer, err)
		}
		for _, addr := range addrs {
			resolved = append(resolved, netip.AddrPortFrom(addr.Unmap(), uint16(port)))
		}
	}
	return resolved, nil
}
