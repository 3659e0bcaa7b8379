package conductor

import (
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// roster knows which clients the run must still wait for.
type roster struct {
	// hosts has the clients that are neither dead nor on a lost agent.
	hosts map[string]string
	// recovering has the cycle that each client is coming back from.
	recovering map[string]int
	// overdue clients hold nobody up again until they have come back.
	overdue map[string]bool
	// lastHit is the latest cycle that hit anyone.
	lastHit int
	// lastStart is when the latest client was started.
	lastStart time.Time
}

func newRoster(plan *event.Plan) roster {
	r := roster{hosts: map[string]string{}, recovering: map[string]int{}, overdue: map[string]bool{}}
	for _, c := range plan.Clients {
		r.hosts[c.Name] = c.Host
	}
	return r
}

func (r *roster) observe(e event.Event) {
	switch data := e.Data.(type) {
	case *event.Started:
		r.lastStart = time.Now()
	case *event.Close:
		for _, hit := range data.Hits {
			if _, alive := r.hosts[hit.Client]; alive && hit.Connections > 0 && !r.overdue[hit.Client] {
				r.recovering[hit.Client], r.lastHit = data.Cycle, data.Cycle
			}
		}
	case *event.Recovery:
		delete(r.overdue, data.Client)
		if r.recovering[data.Client] <= data.Cycle {
			delete(r.recovering, data.Client)
		}
	case *event.Overdue:
		r.overdue[data.Client] = true
		delete(r.recovering, data.Client)
	case *event.Exited:
		r.remove(data.Client)
	case *event.Lost:
		for client, host := range r.hosts {
			if host == data.Host {
				r.remove(client)
			}
		}
	}
}

func (r *roster) remove(client string) {
	delete(r.hosts, client)
	delete(r.recovering, client)
}

// working counts a host's clients that are neither dead nor overdue.
func (r *roster) working(host string) (n int) {
	for client, on := range r.hosts {
		if on == host && !r.overdue[client] {
			n++
		}
	}
	return n
}

func (r *roster) allBack() bool { return len(r.recovering) == 0 }

func (r *roster) allGone() bool { return len(r.hosts) == 0 }
