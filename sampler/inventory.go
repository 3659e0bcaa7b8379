package sampler

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler/proc"
)

const (
	// maxHoldings is how many groups of one kind an inventory lists.
	maxHoldings = 24
	// maxInventoried is how many of a tree's processes are looked into.
	maxInventoried = 512
	// peakGapSeconds is the least time between two inventories that nobody asked for.
	peakGapSeconds = 0.5
)

// peakSteps is the least rise of each count that makes a new high.
var peakSteps = level{8, 4, 4}

// peak is the highest level that an inventory has described.
type peak struct {
	level level
	at    float64
}

// passedBy reports whether a reading is clearly higher. Each new high is a
// quarter above the last, so a steady leak causes few inventories.
func (p *peak) passedBy(r *event.ClientReading, now float64) bool {
	if p.level == (level{}) {
		p.level = levelOf(r)
	}
	for i, count := range levelOf(r) {
		if count >= p.level[i]+max(peakSteps[i], p.level[i]/4) {
			return now-p.at >= peakGapSeconds
		}
	}
	return false
}

func (p *peak) raise(r *event.ClientReading, now float64) {
	for i, count := range levelOf(r) {
		p.level[i] = max(p.level[i], count)
	}
	p.at = now
}

// tally counts things by their label.
type tally map[string]int64

func (t tally) largest(kind event.Kind) []event.Holding {
	labels := slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(cmp.Compare(t[b], t[a]), cmp.Compare(a, b)) })
	var holdings []event.Holding
	for _, label := range labels[:min(len(labels), maxHoldings)] {
		if t[label] > 0 {
			holdings = append(holdings, event.Holding{Kind: kind, Label: label, Count: t[label]})
		}
	}
	return holdings
}

// inventory names what the client holds. What cannot be read is left out: the
// reading beside it has the counts, or says why not.
func (c *client) inventory(v *view, r *event.ClientReading, phase event.PhaseName, occasion string) fact {
	c.peak.raise(r, v.now)
	c.look(v)
	sockets := c.socketLabels(v.armed)
	descriptors, threads, processes, memory := tally{}, tally{}, tally{}, tally{}
	ids, _ := c.processes(v)
	for i, id := range ids[:min(len(ids), maxMetered)] {
		p, err := id.Describe()
		if err != nil {
			continue
		}
		if id != c.root() {
			processes[processLabel(p)]++
		}
		if p.Zombie || i >= maxInventoried {
			continue
		}
		_ = id.Descriptors(func(d proc.Descriptor) {
			if socket, ok := d.Socket(); !ok {
				descriptors[fileLabel(d.Target)]++
			} else if label, known := sockets[socket]; known {
				descriptors[label]++
			} else {
				descriptors[protocolLabel(id.Protocol(d.FD))]++
			}
		})
		_ = id.ThreadNames(func(name string) { threads[threadLabel(name)]++ })
		if m, err := id.Memory(); err == nil {
			memory["kB of anonymous memory"] += m.AnonymousKB
			memory["kB of file-backed memory"] += m.FileKB
			memory["kB of shared memory"] += m.SharedKB
		}
	}
	return fact{c.name + "/" + occasion, &event.Inventory{Client: c.name, Phase: phase, Holdings: slices.Concat(
		descriptors.largest(event.Descriptors), threads.largest(event.Threads),
		processes.largest(event.Processes), memory.largest(event.Memory),
	)}}
}

// socketLabels describes the TCP sockets of the latest look, and those that have been reset.
func (c *client) socketLabels(armed *event.Armed) map[event.SocketID]string {
	outbound := func(state proc.State, peer netip.AddrPort) string {
		if peer == armed.Proxies[c.name] && armed.Upstream != "" {
			return fmt.Sprintf("sockets in %s to %s", state, armed.Upstream)
		}
		return fmt.Sprintf("sockets in %s to %s", state, peer)
	}
	labels := make(map[event.SocketID]string, len(c.sockets.peers))
	for id, peer := range c.sockets.peers {
		labels[id] = outbound(proc.Closed, peer)
	}
	for _, s := range c.sockets.tcp {
		switch {
		case s.Outbound:
			labels[s.ID] = outbound(s.State, s.Remote)
		case s.Paired:
			labels[s.ID] = "sockets connected to their own process"
		case s.State == proc.Listening:
			labels[s.ID] = "listening sockets"
		default:
			labels[s.ID] = fmt.Sprintf("sockets in %s accepted on port %d", s.State, s.Local.Port())
		}
	}
	return labels
}
