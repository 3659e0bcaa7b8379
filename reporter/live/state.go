package live

import (
	"fmt"
	"math"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
	"github.com/soakctl/soakctl/reporter/progress"
)

// maxNews bounds the lines that wait for a stuck output.
const maxNews = 2000

// state is what is known of the run so far.
type state struct {
	plan     event.Plan
	progress progress.Tracker
	// heard is when the latest event came, so that the clock can tick on from it.
	heard   time.Time
	clients []*client
	byName  map[string]*client

	// news are lines that stay on the screen, and are not yet written.
	news    []string
	dropped int
}

type client struct {
	name    string
	started bool
	gone    bool
	// read is the latest reading, and baseline the first of the measured phases.
	read, baseline *event.ClientReading
	recoveries     int
	recovering     bool
	overdue        bool
}

func (s *state) add(e event.Event) {
	s.progress.Add(e)
	s.heard = time.Now()
	switch p := e.Data.(type) {
	case *event.Plan:
		s.plan, s.clients, s.byName = *p, nil, map[string]*client{}
		for _, planned := range p.Clients {
			c := &client{name: phrase.Plain(planned.Name)}
			s.clients, s.byName[planned.Name] = append(s.clients, c), c
		}
	case *event.Started:
		s.client(p.Client).started = true
	case *event.Exited:
		s.client(p.Client).gone = true
		s.say(exit(p))
	case *event.Reading:
		for _, reading := range p.Clients {
			s.client(reading.Client).take(reading, p.Phase != event.PhaseWarmup)
		}
	case *event.Close:
		for _, hit := range p.Hits {
			c := s.client(hit.Client)
			c.recovering = c.recovering || hit.Connections > 0
		}
		if len(p.Errors) > 0 {
			s.say(fmt.Sprintf("cycle %d: %s", p.Cycle, p.Errors[0]))
		}
	case *event.Recovery:
		c := s.client(p.Client)
		c.recoveries++
		c.recovering, c.overdue = false, false
		if p.Settled != nil {
			c.take(*p.Settled, true)
		}
	case *event.Overdue:
		if c := s.client(p.Client); !c.overdue {
			c.overdue = true
			s.say(fmt.Sprintf("%s has not recovered %s after the %s fault of cycle %d: %s", p.Client, phrase.Duration(p.Seconds), p.Fault, p.Cycle, p.Reason))
		}
	case *event.Problem, *event.Abort:
		// The command ends with the cause as its error.
	default:
		s.say(phrase.Incident(e))
	}
}

// client gives a throwaway for a name that the plan lacks.
func (s *state) client(name string) *client {
	if c := s.byName[name]; c != nil {
		return c
	}
	return &client{}
}

// say adds a line to the news, after the run's clock.
func (s *state) say(text string) {
	if text == "" {
		return
	}
	if len(s.news) == maxNews {
		// The newest say the most about a run that is still going.
		s.news = s.news[1:]
		s.dropped++
	}
	s.news = append(s.news, "["+clock(s.progress.Now())+"] "+phrase.Plain(text))
}

// takeNews gives the waiting lines, each with its line end.
func (s *state) takeNews(lineEnd string) string {
	var text []byte
	if s.dropped > 0 {
		text = fmt.Appendf(text, "(%d earlier lines are left out)%s", s.dropped, lineEnd)
	}
	for _, line := range s.news {
		text = append(append(text, line...), lineEnd...)
	}
	s.news, s.dropped = nil, 0
	return string(text)
}

func (c *client) take(reading event.ClientReading, measured bool) {
	c.read, c.gone = &reading, c.gone || reading.Gone
	if measured && c.baseline == nil {
		c.baseline = c.read
	}
}

// troubled reports whether the client deserves a place in a window that is too small for all.
func (c *client) troubled() bool { return c.gone || c.overdue || c.read != nil && c.read.Unread != "" }

func (c *client) condition() string {
	switch {
	case c.gone:
		return "process gone"
	case c.overdue:
		return "not recovered"
	case c.read != nil && c.read.Unread != "":
		return phrase.Plain(c.read.Unread)
	case c.recovering:
		return "recovering"
	case c.started || c.read != nil:
		return "running"
	default:
		return "starting"
	}
}

func exit(p *event.Exited) string {
	switch {
	case p.Guard != "":
		return fmt.Sprintf("%s was stopped: %s", p.Client, p.Guard)
	case p.Signal != "":
		return fmt.Sprintf("%s was ended by a signal: %s", p.Client, p.Signal)
	case p.Code != nil:
		return fmt.Sprintf("%s exited with status %d", p.Client, *p.Code)
	default:
		return p.Client + " exited"
	}
}

func clock(seconds float64) string {
	whole := int(math.Floor(seconds))
	return fmt.Sprintf("%d:%02d:%02d", whole/3600, whole/60%60, whole%60)
}
