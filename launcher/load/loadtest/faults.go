package loadtest

import (
	"runtime"
	"testing"

	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/load"
)

// Recover breaks an activity's connection with fault, and waits until it is at work again.
func Recover(t *testing.T, a *load.Activity, fault func()) {
	t.Helper()
	before := a.Status()
	fault()
	back := Until(t, a, "a recovery", func(s load.Status) bool { return s.Recoveries > before.Recoveries })
	Until(t, a, "progress", func(s load.Status) bool { return s.Published > back.Published && *s.Consumed > *back.Consumed })
}

// Endure takes an activity of one connection through each brief network fault, rounds
// times. It fails if the activity counts ops that cannot have arrived, or is left
// with more goroutines or connections than it began with.
func Endure(t *testing.T, a *load.Activity, r *Relay, rounds int) {
	t.Helper()
	Until(t, a, "the first ops", func(s load.Status) bool { return s.Published > 10 })
	goroutines := runtime.NumGoroutine()
	awaitDials := func(n int64) {
		target := r.Dials.Load() + n
		testbed.Eventually(t, "further dials", func() bool { return r.Dials.Load() >= target })
	}
	for range rounds {
		Recover(t, a, func() { r.Cut(true) })
		Recover(t, a, func() { r.Cut(false) })
		for _, greeting := range []Greeting{Refuse, Drop, Ignore} {
			Recover(t, a, func() {
				r.Greet(greeting)
				defer r.Greet(Pass)
				r.Cut(true)
				awaitDials(1)
				before := a.Status()
				awaitDials(1)
				// Each motor may still have been counting the last op that got through.
				if now := a.Status(); now.Published > before.Published+int64(now.Threads) {
					t.Errorf("published rose from %d to %d with the server out of reach", before.Published, now.Published)
				}
			})
		}
	}
	testbed.Eventually(t, "no goroutine or connection left over", func() bool {
		return runtime.NumGoroutine() <= goroutines && r.Open.Load() == 1
	})
}
