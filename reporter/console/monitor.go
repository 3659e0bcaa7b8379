package console

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/statedir"
	"github.com/soakctl/soakctl/bus/subscriber"
	"github.com/soakctl/soakctl/reporter"
	"github.com/soakctl/soakctl/reporter/progress"
	"github.com/soakctl/soakctl/reporter/web"
)

// lookInterval is how often the state folder is asked for a new run.
const lookInterval = 250 * time.Millisecond

// mostAge bounds the age that an event is believed to have, as wall clocks step and differ.
const mostAge = time.Minute

// monitor follows each of the workspace's runs from its first event, whoever started it.
type monitor struct {
	stateDir string

	mu sync.Mutex
	// run is the latest one, which may have ended. It is nil until there has been one.
	run *followed
}

// followed is a fold of one run's events.
type followed struct {
	id, stamp string
	seq       uint64
	// heard is when the latest event happened, on the monotonic clock.
	heard    time.Time
	fold     *reporter.Fold
	progress progress.Tracker
	readings readings
	verdict  *event.Verdict
	// aborted says that it will have no verdict, and ended that no more events will come.
	aborted bool
	ended   bool
}

func (m *monitor) watch(ctx context.Context) {
	var last string
	for ctx.Err() == nil {
		if current, err := statedir.Running(m.stateDir); err == nil && current.Run != last {
			last = current.Run
			m.follow(ctx, current)
		}
		select {
		case <-ctx.Done():
		case <-time.After(lookInterval):
		}
	}
}

func (m *monitor) follow(ctx context.Context, current statedir.Current) {
	run := &followed{id: current.Run, fold: reporter.New(event.Files{})}
	err := subscriber.Follow(ctx, m.stateDir, current, func(e event.Event) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.run = run
		run.add(e)
		return nil
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	if err != nil && !run.ended {
		run.add(event.Event{Seq: run.seq + 1, Data: &event.Abort{Reason: err.Error()}})
	}
	m.run, run.ended = run, true
}

func (f *followed) add(e event.Event) {
	f.seq = e.Seq
	f.heard = time.Now().Add(-min(max(time.Since(e.At), 0), mostAge))
	f.fold.Add(e)
	f.progress.Add(e)
	f.readings.add(e)
	switch data := e.Data.(type) {
	case *event.Plan:
		f.stamp = data.Stamp
	case *event.Verdict:
		f.verdict = data
	case *event.Abort:
		f.verdict, f.aborted = nil, true
	case *event.End:
		f.ended = true
	}
}

// status is what every page asks for, about once a second.
type status struct {
	Workspace string `json:"workspace"`
	// Awaited says that a soak has begun which has not been heard from yet.
	Awaited bool     `json:"awaited,omitempty"`
	Run     *liveRun `json:"run,omitempty"`
}

type liveRun struct {
	// Run names it to /api/stop, and Report is its id among the reports.
	Run      string           `json:"run"`
	Report   string           `json:"report"`
	Running  bool             `json:"running"`
	Progress progress.Figures `json:"progress"`
	// Version changes with each event. A page that sends it back as "seen" gets no View until then.
	Version string    `json:"version"`
	View    *web.View `json:"view,omitempty"`
}

func (s *server) status(r *http.Request) (status, error) {
	current, _ := statedir.Running(s.StateDir)
	s.live.mu.Lock()
	defer s.live.mu.Unlock()
	f := s.live.run
	now := status{Workspace: s.Dir, Awaited: current.Run != "" && (f == nil || f.id != current.Run)}
	if f == nil {
		return now, nil
	}
	now.Run = &liveRun{
		Run: f.id, Report: "soak-" + f.stamp, Running: !f.ended, Version: fmt.Sprintf("%s/%d", f.id, f.seq),
		Progress: f.progress.Figures(time.Since(f.heard).Seconds()),
	}
	if query := r.URL.Query(); query.Has("seen") && query.Get("seen") != now.Run.Version {
		now.Run.View = new(f.fold.View(f.verdict))
		if f.aborted {
			// The cause is among the view's remarks.
			now.Run.View.Headline, now.Run.View.Progress.Ended = "no verdict and no report", true
		}
	}
	return now, nil
}
