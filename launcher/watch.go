package launcher

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/keeper"
)

// watchTime is the pace at which the stage looks for clients that have ended.
const watchTime = 200 * time.Millisecond

// watch follows the members that have not ended.
type watch struct {
	lookout
	members []*member
	publish func(key string, fact event.Payload)
	// told holds the keys of the notices that were published.
	told map[string]bool
}

// run reports until ctx ends, or until last is closed and it has looked once more.
func (w *watch) run(ctx context.Context, last <-chan struct{}) {
	for tick := time.Tick(watchTime); ; {
		select {
		case <-tick:
			w.report(false)
		case <-last:
			// A process that has just gone may not be in its keeper's journal yet.
			for w.report(true); slices.ContainsFunc(w.members, (*member).isMissed); w.report(true) {
				time.Sleep(pollTime)
			}
			return
		case <-ctx.Done():
			return
		}
	}
}

func (w *watch) report(all bool) {
	ended := map[string]bool{}
	for _, exit := range w.look(w.members, all) {
		ended[exit.Client] = true
		w.publish(exit.Client, exit)
	}
	w.members = slices.DeleteFunc(w.members, func(m *member) bool { return ended[m.Client] })
	for _, m := range w.members {
		if m.Adopted || m.journal == nil {
			continue
		}
		if m.load().Trimmed {
			w.notice("trimmed/"+m.Client, fmt.Sprintf("%s prints more than is kept, so %s is emptied whenever it reaches its limit", m.Client, m.Output))
		}
		if !m.journal.Kept && m.journal.Stopping == nil {
			w.notice("keeper", keeper.Name+" has ended: the loads run on, but their exit status will be unknown and their output, memory and processes unbounded")
		}
	}
}

func (w *watch) notice(key, message string) {
	if !w.told[key] {
		w.told[key] = true
		w.publish(key, &event.Notice{Message: message})
	}
}

// isMissed reports whether the member is gone and its status is still awaited.
func (m *member) isMissed() bool { return !m.missed.IsZero() && time.Since(m.missed) < 2*keeperLag }
