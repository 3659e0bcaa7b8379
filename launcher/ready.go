package launcher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/samples"
	"github.com/soakctl/soakctl/sampler/proc"
)

const (
	// freshTime is the age up to which an adopted client's last sample shows that it works.
	freshTime = 5 * time.Second
	// settleTime lets a client that is ready at once fail the launch if it ends at once.
	settleTime = 100 * time.Millisecond
	// mostComplaints keeps an error readable when many clients fail alike.
	mostComplaints = 5
)

// awaited is a member that is not ready yet.
type awaited struct {
	*member
	samples *samples.Follower
	// tree is set where a connection will do in place of a sample.
	tree *proc.Tree
	// unread is why its sockets could not be listed.
	unread error
}

// awaitReady waits until every member is ready, and fails as soon as one ends.
func (l *launch) awaitReady(ctx context.Context) error {
	var table proc.Table
	waiting := l.unready(&table)
	defer func() {
		for _, w := range waiting {
			w.close()
		}
	}()
	watch := lookout{site: l.site}
	for began := time.Now(); ; {
		looked := time.Now()
		if slices.ContainsFunc(waiting, func(w *awaited) bool { return w.tree != nil }) {
			if err := table.Refresh(); err != nil {
				return err
			}
		}
		var network proc.Network
		waiting = slices.DeleteFunc(waiting, func(w *awaited) bool { return w.ready(&network, l.armed) })
		if exits := watch.look(l.members, false); len(exits) > 0 {
			return complain(exits, func(exit *event.Exited) string {
				return fmt.Sprintf("%s %s during start-up%s", exit.Client, describe(exit), quote(exit.Tail, l.output(exit.Client)))
			})
		}
		switch waited := looked.Sub(began); {
		case len(waiting) == 0 && waited > settleTime:
			return nil
		case len(waiting) > 0 && waited > event.Duration(l.plan.Schedule.StartupSeconds):
			return complain(waiting, l.late)
		}
		// The loads need the processors more than this loop does.
		if err := pause(ctx, max(pollTime, min(10*time.Since(looked), time.Second/2))); err != nil {
			return err
		}
	}
}

func (l *launch) unready(table *proc.Table) []*awaited {
	needsSamples := map[string]bool{}
	for _, c := range l.clients {
		needsSamples[c.Name] = c.Samples
	}
	var waiting []*awaited
	for _, m := range l.members {
		if !needsSamples[m.Client] && !l.disturbed || m.Adopted && m.hasFreshSample() {
			continue
		}
		w := &awaited{member: m}
		if m.Output != "" {
			w.samples = samples.Follow(m.Output, m.Offset)
			if m.Adopted {
				// What it has written so far was not fresh.
				_, _ = w.samples.Next()
			}
		}
		if !needsSamples[m.Client] {
			w.tree = table.Track(m.id())
		}
		waiting = append(waiting, w)
	}
	return waiting
}

func (m *member) hasFreshSample() bool {
	if m.Output == "" {
		return false
	}
	var from int64
	if m.journal != nil {
		from = m.load().Begins()
	}
	last, _ := samples.Last(m.Output, from)
	return last != nil && time.Since(last.At).Abs() < freshTime
}

// ready lets go of the output file once it reports true.
func (w *awaited) ready(network *proc.Network, armed *event.Armed) bool {
	if w.sampled() || w.connected(network, armed) {
		w.close()
		return true
	}
	return false
}

func (w *awaited) sampled() bool {
	if w.samples == nil {
		return false
	}
	got, _ := w.samples.Next()
	if len(got) == 0 && w.load().Trimmed && !w.Adopted {
		// The one sample that a trim kept may lie before where the follower reads.
		last, _ := samples.Last(w.Output, 0)
		return last != nil
	}
	return len(got) > 0
}

func (w *awaited) connected(network *proc.Network, armed *event.Armed) bool {
	if w.tree == nil {
		return false
	}
	var sockets []proc.Socket
	sockets, w.unread = network.Sockets(w.tree.Members())
	return slices.ContainsFunc(sockets, func(s proc.Socket) bool {
		return s.Outbound && s.State == proc.Established && armed.Watches(w.Client, s.Remote)
	})
}

func (w *awaited) close() {
	if w.samples != nil {
		_ = w.samples.Close()
	}
}

// late says what a client failed to do in time, and what to do about it.
func (l *launch) late(w *awaited) string {
	within := fmt.Sprintf("within %g s (startupSeconds)", l.plan.Schedule.StartupSeconds)
	lines := quote(l.lastLines(w.member), w.Output)
	_, proxied := l.armed.Proxies[w.Client]
	const none = "use --faults none to soak it without faults"
	switch {
	case w.tree == nil:
		return fmt.Sprintf("%s wrote no sample %s: a sample is a line of JSON with \"published\" or \"consumed\", flushed when printed; "+
			"set launch.%s.samples to false if it prints none%s", w.Client, within, w.Client, lines)
	case w.unread != nil:
		return fmt.Sprintf("%s's connections cannot be read (%v): run soakctl as the same user", w.Client, w.unread)
	case proxied:
		return fmt.Sprintf("%s did not connect to its proxy %s: have it dial ${broker} or $SOAK_BROKER, or %s%s", w.Client, within, none, lines)
	case len(l.armed.Only) > 0:
		return fmt.Sprintf("%s did not connect to %v %s: check --only, or %s%s", w.Client, l.armed.Only, within, none, lines)
	}
	return fmt.Sprintf("%s opened no outbound TCP connection %s, so no fault could reach it: %s%s", w.Client, within, none, lines)
}

func complain[T any](culprits []T, about func(T) string) error {
	var complaints []error
	for _, culprit := range culprits[:min(len(culprits), mostComplaints)] {
		complaints = append(complaints, errors.New(about(culprit)))
	}
	if more := len(culprits) - len(complaints); more > 0 {
		complaints = append(complaints, fmt.Errorf("and %d more clients", more))
	}
	return errors.Join(complaints...)
}
