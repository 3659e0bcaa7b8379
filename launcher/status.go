package launcher

import (
	"math"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/samples"
	"github.com/soakctl/soakctl/launcher/journal"
)

// Statuses is the output of `loads status --json`.
type Statuses struct {
	State   string         `json:"state"`
	Clients []ClientStatus `json:"clients"`
}

// ClientStatus is one client's line. A nil field has nothing to report.
type ClientStatus struct {
	Client               string   `json:"client"`
	Running              bool     `json:"running"`
	PID                  *int     `json:"pid"`
	LastSampleAgeSeconds *float64 `json:"lastSampleAgeSeconds"`
	PublishRate          *float64 `json:"publishRate"`
	ConsumeRate          *float64 `json:"consumeRate"`
	// Samples is the output file, which need not exist.
	Samples string `json:"samples"`
}

// Status describes this machine's clients. It changes nothing, and reads only
// the end of each output file.
func Status(plan *event.Plan) Statuses {
	s := site{plan: plan}
	journals := journal.All(plan.StateDir)
	statuses := Statuses{State: plan.StateDir, Clients: []ClientStatus{}}
	for _, c := range plan.ClientsOn("") {
		status := ClientStatus{Client: c.Name, Samples: s.output(c.Name)}
		if found, _ := s.find(c.Name, journals); found != nil {
			status.Running, status.PID = true, &found.id.PID
		}
		if last, _ := samples.Last(status.Samples, 0); last != nil {
			status.LastSampleAgeSeconds = new(math.Round(max(0, time.Since(last.At).Seconds())*10) / 10)
			status.PublishRate, status.ConsumeRate = last.PublishRate, last.ConsumeRate
		}
		statuses.Clients = append(statuses.Clients, status)
	}
	return statuses
}
