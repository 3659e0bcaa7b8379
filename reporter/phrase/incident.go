package phrase

import (
	"fmt"

	"github.com/soakctl/soakctl/bus/event"
)

// Incident words an event that tells of the harness rather than of a client.
// It gives "" for any other event.
func Incident(e event.Event) string {
	switch p := e.Data.(type) {
	case *event.Notice:
		return p.Message
	case *event.Problem:
		return fmt.Sprintf("the %s could not do its work: %s", e.Source, p.Message)
	case *event.Restart:
		return fmt.Sprintf("the %s was restarted: %s", p.Stage.On(e.Source.Host()), p.Reason)
	case *event.Lost:
		return fmt.Sprintf("the agent %s was lost: %s", p.Host, p.Reason)
	case *event.Abort:
		return "the run was stopped: " + p.Reason
	}
	return ""
}
