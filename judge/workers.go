package judge

import (
	"maps"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// workersLive reports the children that were there throughout the baseline and
// did not last. A wrapper or a supervisor outlives their crash, and what they
// leaked goes with them. It is only suspect, as a pool may retire its workers.
func workersLive(c *client, v view) []event.Finding {
	if !c.concluded(v) || c.out() {
		return nil
	}
	first := &c.members.first.memory
	ended := map[string]int{}
	for _, child := range c.members.children {
		m := &child.memory
		if len(m.opening) > 0 && len(m.opening) == len(first.opening) && m.end.Y >= serverKB && len(m.closing) == 0 && len(first.closing) > 0 {
			ended[child.name]++
		}
	}
	var found []event.Finding
	for _, name := range slices.Sorted(maps.Keys(ended)) {
		f := c.finding(event.Liveness, "had %s end during the run, by a crash or by design, so any leak there was not judged",
			plural(ended[name], "child process", "child processes"))
		f.Process, f.Detail = event.Child, name
		found = append(found, suspect(f))
	}
	return found
}
