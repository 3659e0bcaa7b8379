package judge

import (
	"fmt"
	"math"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// allowances fails a tree whose totals end above their limits.
func allowances(c *client, v view) []event.Finding { return c.breaches(c.resources(), v) }

// processAllowances holds each process that lives throughout to the same limits.
func processAllowances(c *client, v view) []event.Finding { return c.breaches(c.members.lasting(v), v) }

func (c *client) breaches(resources []resource, v view) []event.Finding {
	var found []event.Finding
	for _, r := range resources {
		e, read := r.track.ends(c.run, v)
		if !read {
			continue
		}
		if limit, words, ok := r.allowance(c.run, e.before); ok && e.after > limit {
			found = append(found, c.growthOf(r, e).breach(limit, words))
		}
	}
	return found
}

// breach is the finding for growth past a limit.
func (g growth) breach(limit float64, words string) event.Finding {
	f := g.client.finding(g.kind, "%s grew %s, %s", g.subject(), g.levels(), words)
	f.Limit = &limit
	f.Process = g.role
	if g.client.plan.Gate != event.Allowances {
		g.addCourse(&f, words)
	}
	g.addDetail(&f, g.client.holdings.latest)
	return g.excuse(f)
}

// excuse applies the known-upstream list: growth within a ceiling is known, and
// growth past it keeps its status.
func (g growth) excuse(f event.Finding) event.Finding {
	c := g.client
	i := slices.IndexFunc(c.plan.Limits.Known, func(k event.KnownUpstream) bool {
		return k.Client == c.spec.Name && k.Kind == g.kind
	})
	if i < 0 {
		return f
	}
	known := c.plan.Limits.Known[i]
	ceiling := math.Trunc(g.before*known.Factor) + math.Trunc(known.PerRecovery*float64(c.recoveries())) + known.Plus
	if g.after > ceiling {
		f.Message += fmt.Sprintf(" (past the %s allowed for its known leak)", g.value(ceiling))
		return f
	}
	f.Status, f.Limit = event.StatusKnown, &ceiling
	f.Message += fmt.Sprintf("; known upstream and allowed up to %s%s", g.value(ceiling), because(known.Why))
	return f
}
