package diag_test

import (
	"os"
	"runtime"
	"runtime/pprof"
	"testing"

	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/load/diag"
	"github.com/soakctl/soakctl/launcher/load/loadtest"
)

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

func TestACycleAllocatesNothing(t *testing.T) {
	for _, rate := range []string{"rate=unlimited", "rate=10M"} {
		before := memory().Mallocs
		got := loadtest.Run(t, diag.Driver, "cycles=500K", "threads=2", rate)
		// Setting the activity up takes some hundreds.
		if made := memory().Mallocs - before; got.Published != 500_000 || made > 5000 {
			t.Errorf("%s: %d allocations in %d cycles", rate, made, got.Published)
		}
	}
}

func TestErrorsOnChosenCycles(t *testing.T) {
	got := loadtest.Run(t, diag.Driver, "cycles=100", "erroroncycle=5,20..23", "errorevery=50", "errors=count")
	if got.Published != 100 || got.Failed != 6 || got.Recoveries != 4 || got.Consumed != nil {
		t.Errorf("got %+v", got)
	}
}

func TestDelayGrows(t *testing.T) {
	got := loadtest.Run(t, diag.Driver, "cycles=5", "delay=10ms", "grow=10ms")
	if got.Response.P50Ms < 30 || got.Response.MaxMs < 50 || got.Seconds < 0.15 {
		t.Errorf("got %+v in %f s", got.Response, got.Seconds)
	}
}

func TestPlantedLeaksAreReal(t *testing.T) {
	descriptors := func() int {
		dir, err := os.Open("/dev/fd")
		if err != nil {
			t.Fatal(err)
		}
		defer dir.Close()
		names, _ := dir.Readdirnames(0)
		return len(names)
	}
	for _, c := range []struct {
		leak  string
		read  func() int
		least int
	}{
		{"descriptors", descriptors, 50},
		{"memory", func() int { return int(memory().HeapAlloc >> 16) }, 45},
		{"threads", pprof.Lookup("threadcreate").Count, 20}, // idle threads are used up first
	} {
		before := c.read()
		loadtest.Run(t, diag.Driver, "cycles=200", "errorevery=2", "errors=ignore", "leak="+c.leak, "leakevery=2", "leakbytes=2^16")
		runtime.GC()
		testbed.Eventually(t, "the leak of "+c.leak, func() bool { return c.read()-before >= c.least })
	}
}
