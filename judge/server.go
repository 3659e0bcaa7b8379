package judge

import (
	"path"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// cmcpDrivers start the server that they call, and may outlive it.
var cmcpDrivers = []string{"soak_driver", "soak_http_driver"}

// serverSeen reports a steady load of a server that no reading found, so that
// all the figures are the load's own.
func serverSeen(c *client, v view) []event.Finding {
	if !c.concluded(v) || c.out() || c.life.steady == 0 || len(c.family.lines) > 0 {
		return nil
	}
	var f event.Finding
	switch {
	case len(c.spec.Command) > 0 && slices.Contains(cmcpDrivers, path.Base(c.spec.Command[0])):
		f = c.finding(event.Liveness, "had no server in any reading: it ended before the first, or never started")
	case c.imported():
		f = suspect(c.finding(event.Liveness, "has no child in any row: if it had a server, that ended before the first"))
	case c.instrument() && c.spec.Activity["driver"] != "diag" && !slices.ContainsFunc(c.plan.Clients, runsAProgram):
		f = suspect(c.finding(event.Liveness, "calls a server that is not watched, so only its answers were judged: start it as a client too, or with command"))
	default:
		return nil
	}
	f.Process = event.Child
	return []event.Finding{f}
}

// runsAProgram reports whether the client may be, or start, another client's server.
func runsAProgram(c event.Client) bool { return len(c.Activity) == 0 || c.Activity["command"] != "" }
