package scenario

import (
	"math"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/soakctl/soakctl/launcher/load"
)

// collectEvery is the longest that the engine goes without a collection. Left
// alone, a quiet Go program takes minutes to fill its first heap, and to a soak
// that looks like a leak.
const collectEvery = 900 * time.Millisecond

// heapStep is what the live heap is rounded up to. The runtime's own caches
// fill by some tens of kilobytes over the first minutes, which is not a leak.
const heapStep = 256 << 10

// gauges reads the figures of this process that stay flat while it is healthy.
type gauges struct {
	collections uint64
	collected   time.Time
}

func (g *gauges) read() map[string]float64 {
	figures := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(figures)
	if figures[0].Value.Uint64() == g.collections && time.Since(g.collected) >= collectEvery {
		runtime.GC()
		metrics.Read(figures)
	}
	if n := figures[0].Value.Uint64(); n != g.collections {
		g.collections, g.collected = n, time.Now()
	}
	return map[string]float64{
		"goroutines":    float64(runtime.NumGoroutine()),
		"heapLiveBytes": math.Ceil(float64(figures[1].Value.Uint64())/heapStep) * heapStep,
	}
}

// settleRuntime makes now the threads that the runtime would otherwise add one
// by one over the first minutes. A planted leak of threads would use those up
// unseen, so it goes without.
func settleRuntime(activities []*load.Activity) {
	if slices.ContainsFunc(activities, func(a *load.Activity) bool { return a.Params.String("leak") == "threads" }) {
		return
	}
	threads := runtime.GOMAXPROCS(0) + 6
	var holding, released sync.WaitGroup
	holding.Add(threads)
	for range threads {
		released.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			holding.Done()
			holding.Wait()
		})
	}
	released.Wait()
}
