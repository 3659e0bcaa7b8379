package nightly

import (
	"cmp"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

// Recovery is the kind of the figure for a client's median time to recover.
const Recovery event.Kind = "recovery"

// Subject says what a figure measures.
type Subject struct {
	Client string `json:"client"`
	// Process is "parent", a child's name, or empty for the whole client.
	Process string `json:"process,omitempty"`
	// Kind is memory (kB), descriptors, threads, latency (p99, ms) or recovery (s).
	Kind event.Kind `json:"kind"`
}

// Figure is a level at which a leg ended.
type Figure struct {
	Subject
	Value float64 `json:"value"`
}

// Label names the figure in words, such as "server node memory".
func (s Subject) Label() string {
	noun := map[event.Kind]string{event.Latency: "p99 latency", Recovery: "time to recover"}[s.Kind]
	return strings.Join(strings.Fields(s.Client+" "+s.Process+" "+cmp.Or(noun, string(s.Kind))), " ")
}

// Show gives a value of the figure with its unit.
func (s Subject) Show(value float64) string {
	switch s.Kind {
	case event.Memory:
		return phrase.Size(value)
	case event.Latency:
		return phrase.Number(value) + " ms"
	case Recovery:
		return phrase.Duration(value)
	default:
		return phrase.Number(value)
	}
}

// mostFigures keeps a record small, whatever the number of clients.
const mostFigures = 200

// figuresOf leaves out a client that died, and the load engine's own process:
// neither says anything of the code under test.
func figuresOf(plan *event.Plan, verdict *event.Verdict) (figures []Figure) {
	for _, c := range verdict.Clients {
		if c.Gone || len(figures) >= mostFigures {
			continue
		}
		add := func(process string, kind event.Kind, value float64) {
			subject := Subject{c.Client, process, kind}
			// Workers of one name count as one.
			if i := slices.IndexFunc(figures, func(f Figure) bool { return f.Subject == subject }); i >= 0 {
				figures[i].Value += value
			} else {
				figures = append(figures, Figure{subject, value})
			}
		}
		held := func(process string, u event.Usage) {
			for i, value := range []*int64{u.RSSKB, u.Descriptors, u.Threads} {
				if value != nil {
					add(process, []event.Kind{event.Memory, event.Descriptors, event.Threads}[i], float64(*value))
				}
			}
		}
		engine := slices.ContainsFunc(plan.Clients, func(p event.Client) bool { return p.Name == c.Client && len(p.Activity) > 0 })
		if len(c.Parts) == 0 {
			held("", c.After)
		}
		for _, part := range c.Parts {
			if part.Role == event.Child {
				held(cmp.Or(part.Name, string(part.Role)), part.After)
			} else if !engine {
				held(string(part.Role), part.After)
			}
		}
		if c.P99Ms != nil {
			add("", event.Latency, c.P99Ms.Median)
		}
		if c.RecoverySeconds != nil {
			add("", Recovery, c.RecoverySeconds.Median)
		}
	}
	return figures
}
