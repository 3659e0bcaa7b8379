package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
)

// faults resolves which faults are used, and refuses those that cannot reach a client.
func (r *resolver) faults() (event.Faults, error) {
	faults := event.Faults{
		Kinds: []event.FaultKind{}, Seconds: r.FaultSeconds, Seed: int64(r.Seed), Only: r.Only, All: r.Scope == "all",
		Command: r.words(r.FaultCommand), CommandSeconds: r.FaultCommandSeconds,
	}
	names := r.Faults
	if names == nil {
		names = Names{r.defaultFault()}
	}
	for _, name := range names {
		switch name {
		case "network":
			faults.Kinds = append(faults.Kinds, event.NetworkFaults...)
		case "none":
		default:
			faults.Kinds = append(faults.Kinds, event.FaultKind(name))
		}
	}
	for _, peer := range r.Only {
		host, port, err := net.SplitHostPort(peer)
		if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || host == "" {
			return faults, fmt.Errorf("only takes HOST:PORT, such as 127.0.0.1:6379, not %s", describe(scalar(peer)))
		}
	}
	uses := func(kind event.FaultKind) bool { return slices.Contains(faults.Kinds, kind) }
	switch {
	case len(names) == 0:
		return faults, errors.New("faults is empty: name a fault, or none")
	case len(faults.Kinds) > 0 && slices.Contains(names, "none"):
		return faults, errors.New("the fault none does not mix with other faults")
	case len(faults.Kinds) > 0 && r.Gate == event.Drift:
		return faults, errors.New("the drift gate judges a steady load, with no faults: leave faults out, or use the endurance gate")
	case uses(event.FaultCommand) && len(faults.Command) == 0:
		return faults, errors.New("the command fault needs a program: set faultCommand or --fault-command")
	case uses(event.FaultManagement) && r.Management == "":
		return faults, errors.New("the management fault needs RabbitMQ's management API: set management or --management")
	case faults.Proxied() && r.PID != 0:
		return faults, errors.New("a process given by --pid does not connect through the proxy, so its faults cannot reach it: use --faults socket")
	case faults.Proxied() && r.Broker == "":
		return faults, errors.New("the proxy's faults need to know the server: give --broker URL and pass '${broker}' to the client, or use --faults socket")
	case faults.Proxied() && r.Keep:
		return faults, errors.New("--keep would leave the loads pointing at a proxy that ends with the run: drop it, or use the socket, management or command fault")
	}
	return faults, nil
}

func (r *resolver) defaultFault() string {
	amqp := strings.HasPrefix(strings.ToLower(r.Broker), "amqp")
	switch {
	case r.Gate == event.Drift:
		return "none"
	case r.Broker == "":
		return "socket"
	case amqp && (!r.adHoc() || r.File.Has("broker") || r.user.Has("management")):
		return "management"
	default:
		return "network"
	}
}

// addresses checks the broker's and the management API's URLs, and puts them in the plan.
func (r *resolver) addresses(plan *event.Plan) error {
	var credentials *url.Userinfo
	if r.Broker != "" {
		broker, err := parseURL("broker", r.Broker)
		if err != nil {
			return err
		}
		plan.Broker, credentials = strings.TrimSuffix(strings.TrimSpace(r.Broker), "/"), broker.User
	}
	if r.Management == "" {
		return nil
	}
	management, err := parseURL("management", r.Management, "http", "https")
	if err != nil {
		return err
	}
	// An AMQP URL without credentials stands for RabbitMQ's default account.
	credentials = cmp.Or(management.User, credentials, url.UserPassword("guest", "guest"))
	password, _ := credentials.Password()
	management.User = nil
	plan.Management = strings.TrimSuffix(management.String(), "/")
	plan.ManagementUser = cmp.Or(r.ManagementUser, credentials.Username())
	plan.ManagementPassword = cmp.Or(r.ManagementPassword, password)
	return nil
}

// parseURL never quotes the URL: a malformed one cannot be stripped of its password.
func parseURL(key, text string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme == "" || u.Host == "" || u.User == nil && strings.Contains(text, "@") {
		return nil, fmt.Errorf("%s is not a URL of the form scheme://[user:password@]host[:port]; "+
			"in a password, write / ? # and %% as %%2F %%3F %%23 and %%25", key)
	}
	if len(schemes) > 0 && !slices.Contains(schemes, u.Scheme) {
		return nil, fmt.Errorf("%s must start with %s://, not %s://", key, strings.Join(schemes, ":// or "), u.Scheme)
	}
	return u, nil
}
