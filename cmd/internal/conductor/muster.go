package conductor

import (
	"context"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// musterPause is the time between two counts while the clients are on their way back.
const musterPause = 250 * time.Millisecond

// muster knows whether the connections that a faulter's proxies took with them have returned.
type muster struct {
	// counted is each host's latest count, and calm its latest with no client away.
	counted, calm map[string]int
	// away has the hosts whose faulter was restarted, and when to stop waiting for their clients.
	away map[string]time.Time
}

func newMuster() muster {
	return muster{counted: map[string]int{}, calm: map[string]int{}, away: map[string]time.Time{}}
}

func (w *walker) observeProxies(e event.Event) {
	m, host := &w.muster, e.Source.Host()
	switch data := e.Data.(type) {
	case *event.Restart:
		if data.Stage == event.Faulter && w.plan.Faults.Proxied() {
			m.away[host], m.counted[host] = time.Now().Add(event.Duration(w.plan.Limits.StallSeconds)), 0
		}
	case *event.Census:
		if data.Connections == nil {
			return
		}
		m.counted[host] = *data.Connections
		if _, away := m.away[host]; !away && !w.faulting && w.clients.allBack() {
			m.calm[host] = *data.Connections
		}
	case *event.Exited:
		// Nothing says how many of the connections were this client's.
		delete(m.calm, host)
	}
}

// regroup waits for the clients that a faulter's end cut off. Until they are
// back a fault would miss them, and a reading would lack what they hold when connected.
func (w *walker) regroup(ctx context.Context) error {
	for m := &w.muster; len(m.away) > 0; {
		if err := w.count(ctx); err != nil {
			return err
		}
		for host, limit := range m.away {
			// One that is not back by the limit is judged as it is.
			expected := w.clients.working(host)
			if expected == 0 || m.counted[host] >= max(expected, m.calm[host]) || time.Now().After(limit) {
				delete(m.away, host)
			}
		}
		// This also lets those that have just connected finish doing so.
		if err := w.sleep(ctx, musterPause); err != nil {
			return err
		}
	}
	return nil
}

// count has the faulters count their proxies' connections. Their answers also show that the proxies work.
func (w *walker) count(ctx context.Context) error {
	if !w.plan.Faults.Proxied() {
		return nil
	}
	return w.call(ctx, &event.Read{Phase: w.phase, Cycle: w.cycle, CensusOnly: true}, event.Faulter, answerLimit)
}
