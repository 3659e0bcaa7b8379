// Package loadtest is for the tests of drivers: it runs an activity in the
// test's process, and breaks its connections. It reads and writes no events.
package loadtest

import (
	"strings"
	"testing"
	"time"

	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// Prepare checks an activity of one driver, whose parameters are key=value words.
func Prepare(t *testing.T, d load.Driver, words ...string) (*load.Activity, error) {
	t.Helper()
	values := param.Values{"driver": d.Name}
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		values[name] = value
	}
	registry, err := load.NewRegistry(d)
	if err != nil {
		t.Fatal(err)
	}
	return registry.Prepare(values, load.Surroundings{Stderr: t.Output()})
}

// Start starts an activity, which is stopped when the test ends.
func Start(t *testing.T, d load.Driver, words ...string) *load.Activity {
	t.Helper()
	a, err := Prepare(t, d, words...)
	if err == nil {
		err = a.Start(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { Stop(t, a) })
	return a
}

// Await waits for an activity's end.
func Await(t *testing.T, a *load.Activity) load.Status {
	t.Helper()
	select {
	case <-a.Done():
	case <-time.After(time.Minute):
		t.Fatalf("the activity did not end: %+v", a.Status())
	}
	return a.Status()
}

// Stop stops an activity and waits for its end.
func Stop(t *testing.T, a *load.Activity) load.Status {
	t.Helper()
	a.Stop()
	return Await(t, a)
}

// Run runs an activity to its end.
func Run(t *testing.T, d load.Driver, words ...string) load.Status {
	t.Helper()
	return Await(t, Start(t, d, words...))
}

// Until waits until the activity's status satisfies holds, and returns that status. It fails if the activity does.
func Until(t *testing.T, a *load.Activity, what string, holds func(load.Status) bool) (status load.Status) {
	t.Helper()
	testbed.Eventually(t, what, func() bool {
		if status = a.Status(); status.State == load.Failed {
			t.Fatalf("waiting for %s: %s", what, status.Error)
		}
		return holds(status)
	})
	return status
}
