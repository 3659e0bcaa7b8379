package keeper

import (
	"fmt"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/tree"
	"github.com/soakctl/soakctl/sampler/proc"
)

const (
	// slowWalk catches growth that the machine's figures hid, because something else shrank.
	slowWalk = 30 * time.Second
	// memoryWalk is the pace of walks while a load's own memory has a limit.
	memoryWalk = 500 * time.Millisecond
	// walkShare is how many times its own length a walk is followed by none.
	walkShare = 4
)

// breach is why a load must be stopped.
type breach struct {
	kind   event.Kind
	reason string
}

// holding is what one load's tree holds. The threads and memory are read only when they matter.
type holding struct {
	processes, threads, rssKB int64
}

// guard stops a load that is about to exhaust the machine. It watches the
// machine's own figures, which are cheap, and walks the trees when they move.
type guard struct {
	limits Limits
	forest tree.Forest
	// fewestTasks is the machine's lowest count since the last walk.
	fewestTasks  int64
	walked, rest time.Time
	// beforeKB is each load's memory when the machine began to run short.
	beforeKB []int64
}

// reserveKB is the memory that the machine must keep available.
func reserveKB(m proc.Machine) int64 { return max(m.TotalKB/20, 128<<10) }

func memoryTight(m proc.Machine) bool { return m.AvailableKB < 2*reserveKB(m) }

func tasksTight(m proc.Machine) bool { return m.MaxTasks > 0 && m.Tasks > m.MaxTasks*3/4 }

func (g *guard) check(loads []*load) {
	machine, err := proc.ReadMachine()
	began := time.Now()
	if err != nil || !g.due(machine, began) || g.forest.Refresh() != nil {
		return
	}
	weigh := memoryTight(machine) || tasksTight(machine) || g.limits.MemoryBytes > 0
	holdings := make([]holding, len(loads))
	for i, l := range loads {
		holdings[i] = hold(l.family.Members(), weigh)
	}
	g.fewestTasks, g.walked, g.rest = machine.Tasks, began, time.Now().Add(walkShare*time.Since(began))

	var doomed []*tree.Family
	for i, found := range g.judge(machine, holdings) {
		loads[i].breach = found
		doomed = append(doomed, loads[i].family)
	}
	if len(doomed) > 0 {
		// No TERM and no grace: the machine may not have ten seconds.
		_ = g.forest.Kill(doomed...)
	}
}

func (g *guard) due(m proc.Machine, now time.Time) bool {
	g.fewestTasks = min(g.fewestTasks, m.Tasks)
	since := now.Sub(g.walked)
	return now.After(g.rest) && (memoryTight(m) || tasksTight(m) || since > slowWalk ||
		m.Tasks-g.fewestTasks > g.limits.Processes/8 ||
		g.limits.MemoryBytes > 0 && since > memoryWalk)
}

func hold(members []proc.ID, weigh bool) holding {
	h := holding{processes: int64(len(members))}
	if !weigh {
		return h
	}
	for _, id := range members {
		if usage, err := id.Usage(); err == nil {
			h.threads += usage.Threads
			h.rssKB += usage.RSSKB
		}
	}
	return h
}

// judge gives the loads to stop, by index.
func (g *guard) judge(m proc.Machine, holdings []holding) map[int]breach {
	found := map[int]breach{}
	for i, h := range holdings {
		switch {
		case h.processes > g.limits.Processes:
			found[i] = breach{event.Processes, fmt.Sprintf("it had %d processes, and the limit is %d (SOAK_MAX_PROCESSES)", h.processes, g.limits.Processes)}
		case g.limits.MemoryBytes > 0 && h.rssKB<<10 > g.limits.MemoryBytes:
			found[i] = breach{event.Memory, fmt.Sprintf("it held %d MB, and the limit is %d MB (SOAK_MAX_MEMORY_MB)", h.rssKB>>10, g.limits.MemoryBytes/mebibyte)}
		case tasksTight(m) && h.threads > m.MaxTasks/4:
			found[i] = breach{event.Threads, fmt.Sprintf("it had %d threads, and the machine allows %d in all", h.threads, m.MaxTasks)}
		}
	}
	if i, ok := g.memoryHog(m, holdings); ok && len(found) == 0 {
		found[i] = breach{event.Memory, fmt.Sprintf("it held %d MB and was still growing, with %d MB left on the machine", holdings[i].rssKB>>10, m.AvailableKB>>10)}
	}
	return found
}

// memoryHog goes by growth and not by size, so that a large, steady load is
// never blamed for a shortage that something else makes.
func (g *guard) memoryHog(m proc.Machine, holdings []holding) (int, bool) {
	if !memoryTight(m) {
		g.beforeKB = nil
		return 0, false
	}
	var hog int
	var most, total int64
	for i, h := range holdings {
		if i == len(g.beforeKB) {
			g.beforeKB = append(g.beforeKB, h.rssKB)
		}
		growth := h.rssKB - g.beforeKB[i]
		if total += growth; growth > most {
			hog, most = i, growth
		}
	}
	return hog, m.AvailableKB < reserveKB(m) && total > reserveKB(m)/4
}
