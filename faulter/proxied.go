package faulter

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"syscall"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/proxy"
)

// proxyFault makes a fault that ends the live connections in one way, and then
// treats new ones in another for as long as a fault lasts.
func proxyFault(kind event.FaultKind, ending proxy.Ending, then proxy.Mode) fault {
	strike := func(ctx context.Context, r *round) error {
		r.begin()
		for _, t := range r.targets {
			t.hitThroughProxy(t.proxy.Cut(ending, then))
		}
		lifts := r.lasting(ctx)
		r.countRemaining(ctx)
		if then == proxy.Serve {
			return nil
		}
		lifts()
		var errs []error
		for _, t := range r.targets {
			if err := t.proxy.Restore(); err != nil {
				errs = append(errs, fmt.Errorf("cannot reopen the proxy of %s: %w", t.name, err))
			}
		}
		return errors.Join(errs...)
	}
	return fault{kind: kind, available: proxyAvailable, reaches: proxyReaches, strike: strike}
}

const withoutProxy = "choose a fault that needs no proxy (socket, management or command)"

func proxyAvailable(ctx context.Context, plan *event.Plan, clients []event.Client) error {
	if plan.Keep {
		return errors.New("its proxy ends with the run, and would leave the kept loads without a broker: drop --keep, or " + withoutProxy)
	}
	for _, c := range clients {
		if c.PID != 0 {
			return fmt.Errorf("%s already runs, so it is behind no proxy: let soakctl start it, or %s", c.Name, withoutProxy)
		}
	}
	if plan.Broker == "" {
		return errors.New("its proxy needs a server to stand in front of: give --broker, or " + withoutProxy)
	}
	return brokerAnswers(ctx, plan.Broker)
}

func proxyReaches(started *event.Started) error {
	if started.Adopted {
		return errors.New("it was already running, so it is behind no proxy: stop it with `soakctl loads down`, or " + withoutProxy)
	}
	return nil
}

// openProxies opens each client's proxy on the port that armed has for it, or
// on a free one, which it then records there.
func (s *stage) openProxies(armed *event.Armed) error {
	// The address comes from the plan, as the stream is not trusted with one.
	upstream, err := upstreamOf(s.Plan.Broker)
	if err != nil {
		return err
	}
	limit, err := connectionLimit(len(s.clients))
	if err != nil {
		return err
	}
	addrs := make(map[string]netip.AddrPort, len(s.clients))
	for _, c := range s.clients {
		if c.proxy, err = proxy.Open(armed.Proxies[c.name].Port(), upstream, limit); err != nil {
			return fmt.Errorf("cannot open the proxy of %s: %w", c.name, err)
		}
		context.AfterFunc(s.life, c.proxy.Close)
		addrs[c.name] = c.proxy.Addr()
	}
	armed.Proxies, armed.Upstream = addrs, upstream
	return nil
}

const (
	// ownDescriptors are kept for the bus, the process tables and the splicing pipes.
	ownDescriptors = 256
	// The connections that one client's proxy must be able to hold, and may hold.
	fewestConnections, mostConnections = 4, 8192
)

// connectionLimit shares the descriptors out evenly, so that one client's storm
// takes nothing from another. A proxy needs two, and two for each connection.
func connectionLimit(clients int) (int, error) {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return 0, fmt.Errorf("cannot read the limit on open files: %w", err)
	}
	limit := (int(min(files.Cur, 1<<30))-ownDescriptors)/(2*clients) - 1
	if limit < fewestConnections {
		return 0, fmt.Errorf("proxies for %d clients need %d open files and the limit is %d: raise `ulimit -n`",
			clients, ownDescriptors+2*clients*(fewestConnections+1), files.Cur)
	}
	return min(limit, mostConnections), nil
}
