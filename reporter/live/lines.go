package live

import (
	"fmt"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

const (
	// lineGap is the least time between two lines of progress, in seconds of the run.
	lineGap = 5
	// listedClients bounds the clients whose readings get lines.
	listedClients = 20
)

// lines is the display for a pipe or a log. It goes by the run's clock, so a
// late watcher prints what an early one did.
type lines struct {
	// nextProgress and nextReadings are the times before which neither is printed again.
	nextProgress, nextReadings float64
	// cycle is the last that was printed. Each host has its own close for it.
	cycle int
}

func (l *lines) observe(s *state, e event.Event) {
	now := s.progress.Now()
	switch p := e.Data.(type) {
	case *event.Plan:
		s.say(fmt.Sprintf("soak %s: %s", p.Stamp, phrase.Plural(len(p.Clients), "client", "clients")))
	case *event.Started:
		if len(s.clients) <= listedClients {
			how := "started"
			if p.Adopted {
				how = "adopted"
			}
			s.say(fmt.Sprintf("%s %s, pid %d", p.Client, how, p.PID))
		}
	case *event.Phase:
		s.say(s.progress.Figures(0).String())
		l.nextProgress, l.nextReadings = now, now
	case *event.Close:
		if now >= l.nextProgress || p.Cycle == s.plan.Schedule.Cycles && p.Cycle != l.cycle {
			l.cycle = p.Cycle
			s.say(s.progress.Figures(0).String())
			l.nextProgress = now + lineGap
			if s.plan.Schedule.Fast {
				l.readings(s)
			}
		}
	case *event.Reading:
		if p.Phase == event.PhaseSteady && now >= l.nextProgress {
			s.say(s.progress.Figures(0).String())
			l.nextProgress = now + lineGap
		}
		l.readings(s)
	}
}

func (l *lines) readings(s *state) {
	now := s.progress.Now()
	if now < l.nextReadings {
		return
	}
	l.nextReadings = now + lineGap
	clients, omitted := s.shown(listedClients)
	for _, c := range clients {
		if c.read == nil {
			continue
		}
		var parts []string
		for _, col := range columns {
			if cell := col.cell(c); cell != "" {
				parts = append(parts, col.title+" "+cell)
			}
		}
		if c.troubled() {
			parts = append(parts, c.condition())
		}
		s.say("  " + c.name + ": " + strings.Join(parts, ", "))
	}
	if omitted > 0 {
		s.say(fmt.Sprintf("  and %d more", omitted))
	}
}

func (*lines) render(s *state, _ bool) string { return s.takeNews("\n") }
