package keeper

import (
	"maps"
	"testing"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler/proc"
)

func TestGuardOnAMachineThatRunsShort(t *testing.T) {
	// The machine has 20,000 MB, so its reserve is 1,000 MB.
	type look struct {
		availableMB int64
		heldMB      [2]int64
	}
	for name, c := range map[string]struct {
		looks []look
		want  map[int]event.Kind
	}{
		"a large client with room to spare":     {[]look{{9000, [2]int64{9000, 1}}, {3000, [2]int64{15000, 1}}}, nil},
		"tight, but the reserve is whole":       {[]look{{1900, [2]int64{9000, 1}}, {1100, [2]int64{9800, 1}}}, nil},
		"something else takes the memory":       {[]look{{1900, [2]int64{9000, 1}}, {100, [2]int64{9010, 2}}}, nil},
		"the one that grows, not the largest":   {[]look{{1900, [2]int64{9000, 500}}, {900, [2]int64{9000, 1500}}}, map[int]event.Kind{1: event.Memory}},
		"of two that grow, the faster":          {[]look{{1200, [2]int64{100, 100}}, {900, [2]int64{300, 200}}}, map[int]event.Kind{0: event.Memory}},
		"growth before a respite is not blamed": {[]look{{1900, [2]int64{1, 1}}, {5000, [2]int64{4000, 1}}, {900, [2]int64{4000, 1}}}, nil},
	} {
		g := guard{limits: Limits{Processes: 10}}
		got := map[int]event.Kind{}
		for _, l := range c.looks {
			machine := proc.Machine{TotalKB: 20000 << 10, AvailableKB: l.availableMB << 10}
			for i, b := range g.judge(machine, []holding{{rssKB: l.heldMB[0] << 10}, {rssKB: l.heldMB[1] << 10}}) {
				got[i] = b.kind
			}
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%s: stopped %v, want %v", name, got, c.want)
		}
	}
}

func TestGuardOnAMachineShortOfTasks(t *testing.T) {
	g := guard{limits: Limits{Processes: 10}}
	machine := proc.Machine{TotalKB: 1 << 24, AvailableKB: 1 << 23, Tasks: 700, MaxTasks: 1000}
	holdings := []holding{{processes: 1, threads: 600}, {processes: 10, threads: 50}}
	if got := g.judge(machine, holdings); len(got) > 0 {
		t.Errorf("with room left, stopped %v", got)
	}
	machine.Tasks = 800
	if got := g.judge(machine, holdings); len(got) != 1 || got[0].kind != event.Threads {
		t.Errorf("stopped %v, want the first for its threads", got)
	}
}

func TestGuardWalksOnlyWhenTheMachineMoves(t *testing.T) {
	now := time.Now()
	g := guard{limits: Limits{Processes: 800}, walked: now, fewestTasks: 1000}
	for _, step := range []struct {
		tasks int64
		want  bool
	}{{1000, false}, {1090, false}, {500, false}, {601, true}} {
		if got := g.due(proc.Machine{TotalKB: 1 << 24, AvailableKB: 1 << 23, Tasks: step.tasks}, now); got != step.want {
			t.Errorf("at %d tasks, a walk is due: %v", step.tasks, got)
		}
	}
}
