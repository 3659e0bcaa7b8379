package sampler

import (
	"context"
	"debug/buildinfo"
	"slices"
	"sync"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/sampler/proc"
)

const (
	// napTime is the period of the probe that measures the machine's lag.
	napTime = 20 * time.Millisecond
	// mostNaps bounds the naps that are kept between two readings.
	mostNaps = 1 << 14
	// mostPrograms bounds the executables whose runtime is remembered.
	mostPrograms = 1024
)

// surroundings learns what moves a drift run's figures and is not the doing of
// the code under test: a busy machine, and a runtime that owns the threads.
// The zero value adds nothing to a reading.
type surroundings struct {
	mu sync.Mutex
	// late has the milliseconds by which each nap since the last reading overran.
	late     []float64
	runtimes map[string]event.Runtime
}

// start begins to probe, if the plan's gate has a use for it.
func (s *surroundings) start(ctx context.Context, plan *event.Plan) {
	if plan.Gate != event.Drift {
		return
	}
	s.runtimes = map[string]event.Runtime{}
	go func() {
		for ctx.Err() == nil {
			due := time.Now().Add(napTime)
			time.Sleep(napTime)
			late := time.Since(due)
			s.mu.Lock()
			if len(s.late) < mostNaps {
				s.late = append(s.late, float64(late.Microseconds())/1000)
			}
			s.mu.Unlock()
		}
	}()
}

// describe adds to a reading of the clients, which are in the same order.
func (s *surroundings) describe(reading *event.Reading, clients []*client) {
	if s.runtimes == nil {
		return
	}
	lag := s.takeLag()
	for i := range reading.Clients {
		r := &reading.Clients[i]
		if r.Processes == 0 {
			continue
		}
		r.LagMs, r.Runtime = lag, s.runtime(clients[i].root())
		for j := 1; j < len(r.Tree); j++ {
			p := &r.Tree[j]
			p.Runtime = s.runtime(proc.ID{PID: p.PID, Start: p.Start})
		}
	}
}

func (s *surroundings) takeLag() *float64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.late) == 0 {
		return nil
	}
	slices.Sort(s.late)
	p99 := s.late[len(s.late)*99/100]
	s.late = s.late[:0]
	return &p99
}

func (s *surroundings) runtime(id proc.ID) event.Runtime {
	path, err := id.Executable()
	if err != nil {
		return ""
	}
	runtime, known := s.runtimes[path]
	if !known && len(s.runtimes) < mostPrograms {
		if _, err := buildinfo.ReadFile(path); err == nil {
			runtime = event.Go
		}
		s.runtimes[path] = runtime
	}
	return runtime
}
