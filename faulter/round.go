package faulter

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/faulter/proxy"
	"github.com/soakctl/soakctl/sampler/proc"
)

// round is one cycle's fault in progress, and the record of what it did.
type round struct {
	*stage
	record event.Close
	// targets is in the order of the stage's clients.
	targets []*target
}

// target is one client in a round.
type target struct {
	*client
	// before is what it held just ahead of the cut.
	before view
	// hits can exceed len(cut), where a connection came and went unseen.
	hits int
	cut  map[event.SocketID]bool
	// unseen are the connections that the proxy cut and before does not have.
	unseen []proxy.Conn
}

func (s *stage) strike(ctx context.Context, command *event.Fault) (event.Reply, error) {
	r := &round{stage: s, record: event.Close{Cycle: command.Cycle, Fault: command.Kind}}
	f, err := find(command.Kind)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(s.Plan.Faults.Kinds, f.kind) {
		return nil, fmt.Errorf("the %s fault was asked for, and is not among this host's faults %v", f.kind, s.Plan.Faults.Kinds)
	}
	if len(s.clients) == 0 {
		return &r.record, nil
	}
	for i, before := range s.look() {
		r.targets = append(r.targets, &target{client: s.clients[i], before: before, cut: map[event.SocketID]bool{}})
		r.note(before.unread)
	}
	if err := f.strike(ctx, r); err != nil {
		return nil, err
	}
	r.recordHits()
	return &r.record, nil
}

// begin marks the moment of the cut.
func (r *round) begin() { r.record.Began = r.Elapsed() }

const maxErrors = 5

// note records a refusal or a failure, if there is one.
func (r *round) note(err error) {
	if err != nil && len(r.record.Errors) < maxErrors && !slices.Contains(r.record.Errors, err.Error()) {
		r.record.Errors = append(r.record.Errors, err.Error())
	}
}

// countRemaining belongs straight after the cut, before the clients are back.
func (r *round) countRemaining(ctx context.Context) {
	remaining, err := r.count(ctx)
	r.record.Remaining = remaining
	r.note(err)
}

// lasting starts the clock of a lasting fault, and gives the wait for its end.
func (r *round) lasting(ctx context.Context) (wait func()) {
	end := time.Now().Add(faultLength(r.Plan.Faults, r.record.Cycle))
	return func() { pause(ctx, time.Until(end)) }
}

// faultLength is within a tenth of the plan's, so that the fault's end does not
// lock onto a client's retry timer. A restarted stage draws the same length.
func faultLength(plan event.Faults, cycle int) time.Duration {
	random := rand.New(rand.NewPCG(uint64(plan.Seed), uint64(cycle)))
	return event.Duration(plan.Seconds * (0.9 + 0.2*random.Float64()))
}

// pause reports false where ctx ended first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

func (t *target) hit(socket event.SocketID) {
	if !t.cut[socket] {
		t.cut[socket] = true
		t.hits++
	}
}

func (t *target) hitThroughProxy(conns []proxy.Conn) {
	t.hits += len(conns)
	t.unseen = t.identify(conns, t.before.live)
}

// identify marks as cut the sockets at the client's end of the proxy's
// connections, and gives the connections that it found none for.
func (t *target) identify(conns []proxy.Conn, sockets []proc.Socket) []proxy.Conn {
	left := byClient(conns)
	for _, socket := range sockets {
		if _, ok := left[socket.Local]; ok && t.proxied(socket) {
			t.cut[socket.ID] = true
			delete(left, socket.Local)
		}
	}
	return slices.Collect(maps.Values(left))
}

const (
	// vanishTimeout is how long a client's connection has to go after an outside cut.
	vanishTimeout = 2 * time.Second
	// vanishQuiet ends that wait early, once each client has lost something and no more goes.
	vanishQuiet = 100 * time.Millisecond
	vanishPoll  = 10 * time.Millisecond
)

// hitVanished serves the faults that cannot tell what they cut: it counts the
// connections of the chosen clients that are gone shortly afterwards.
func (r *round) hitVanished(ctx context.Context, chosen func(*target) bool) {
	start := time.Now()
	for lastLoss := start; ; {
		someLeft, someUntouched := false, false
		for i, now := range r.look() {
			t := r.targets[i]
			if !chosen(t) || now.unread != nil {
				continue
			}
			if t.hitMissing(now) {
				lastLoss = time.Now()
			}
			if t.hits < len(t.before.live) {
				someLeft, someUntouched = true, someUntouched || t.hits == 0
			}
		}
		settled := !someLeft || !someUntouched && time.Since(lastLoss) > vanishQuiet
		if settled || time.Since(start) > vanishTimeout || !pause(ctx, vanishPoll) {
			return
		}
	}
}

// hitMissing reports whether it found any new loss.
func (t *target) hitMissing(now view) bool {
	present, earlier := idsOf(now.live), t.hits
	for _, socket := range t.before.live {
		if !present[socket.ID] {
			t.hit(socket.ID)
		}
	}
	return t.hits > earlier
}

// recordHits runs after the fault has lifted, when no more connections can go silent.
func (r *round) recordHits() {
	after := make([]view, len(r.targets))
	if slices.ContainsFunc(r.clients, func(c *client) bool { return c.proxy != nil && len(c.proxy.Silent()) > 0 }) {
		after = r.look()
	}
	for i, t := range r.targets {
		t.identify(t.unseen, after[i].silent)
		held := idsOf(slices.Concat(t.before.live, after[i].silent))
		maps.DeleteFunc(held, func(id event.SocketID, _ bool) bool { return t.cut[id] })
		r.record.Hits = append(r.record.Hits, event.Hit{
			Client: t.name, Connections: t.hits, Dials: r.takeDials(t.client),
			Cut: slices.Sorted(maps.Keys(t.cut)), Held: slices.Sorted(maps.Keys(held)),
		})
	}
}

func idsOf(sockets []proc.Socket) map[event.SocketID]bool {
	ids := make(map[event.SocketID]bool, len(sockets))
	for _, socket := range sockets {
		ids[socket.ID] = true
	}
	return ids
}
