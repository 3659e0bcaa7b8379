package reporter

import (
	"fmt"
	"math"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

// maxIncidents bounds the different incidents of each type, so that a flood of
// notices hides no restart.
const maxIncidents = 50

// Incident is something that happened to the harness, or that it wants known.
type Incident struct {
	// Elapsed is when it first happened, and Count how often.
	Elapsed float64    `json:"elapsed"`
	Count   int        `json:"count"`
	Type    event.Type `json:"type"`
	Message string     `json:"message"`
}

func (i Incident) String() string {
	text := fmt.Sprintf("At %s: %s", phrase.Duration(math.Floor(i.Elapsed)), i.Message)
	if i.Count > 1 {
		text += fmt.Sprintf(" (%d times)", i.Count)
	}
	return text
}

type incidents struct {
	list    []Incident
	listed  map[event.Type]int
	omitted int
}

func (in *incidents) add(e event.Event, now float64) {
	message := phrase.Incident(e)
	if message == "" {
		return
	}
	kind := e.Data.Type()
	switch at := slices.IndexFunc(in.list, func(i Incident) bool { return i.Message == message }); {
	case at >= 0:
		in.list[at].Count++
	case in.listed[kind] == maxIncidents:
		in.omitted++
	default:
		if in.listed == nil {
			in.listed = map[event.Type]int{}
		}
		in.listed[kind]++
		in.list = append(in.list, Incident{Elapsed: rounded(now), Count: 1, Type: kind, Message: message})
	}
}

// remarks says, in sentences, what a reader should know of how the run went.
func (f *Fold) remarks() []string {
	remarks := []string{}
	for _, incident := range f.incidents.list {
		remarks = append(remarks, incident.String())
	}
	if n := f.incidents.omitted; n > 0 {
		remarks = append(remarks, "The log has "+phrase.Plural(n, "more such event.", "more such events."))
	}
	c := &f.closes
	if c.refusedCycles > 0 {
		remarks = append(remarks, fmt.Sprintf("A close was refused or failed in %d of %s: %s",
			c.refusedCycles, cycleCount(c.cycles), phrase.List(c.refusals, maxRefusals)))
	}
	if c.unmatchedCycles > 0 {
		remarks = append(remarks, fmt.Sprintf("In %d of %s the broker's connections could not be matched to the clients, so all of them were closed.",
			c.unmatchedCycles, cycleCount(c.cycles)))
	}
	if c.mostSpared > 0 {
		remarks = append(remarks, "The faults spared up to "+phrase.Plural(c.mostSpared, "connection", "connections")+" of other programs.")
	}
	return remarks
}

func cycleCount(n int) string { return phrase.Plural(n, "cycle", "cycles") }

// rounded keeps three decimals, which is all that any figure here deserves.
func rounded(value float64) float64 { return math.Round(value*1000) / 1000 }
