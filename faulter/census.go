package faulter

import (
	"context"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// countTimeout keeps a slow broker from holding up the next fault for long.
const countTimeout = 3 * time.Second

// census is nil where there is nothing to count.
func (s *stage) census(ctx context.Context) event.Reply {
	connections, err := s.count(ctx)
	if connections == nil && err == nil {
		return nil
	}
	census := &event.Census{Connections: connections, Dials: map[string]int{}}
	if err != nil {
		census.Unread = err.Error()
	}
	for _, c := range s.clients {
		if dials := s.takeDials(c); dials > 0 {
			census.Dials[c.name] = dials
		}
	}
	return census
}

// count is the one measure behind both a census and what remains after a cut:
// the broker's connections that the management fault would close, or else the
// proxies' live ones. It is nil where there is neither.
func (s *stage) count(ctx context.Context) (*int, error) {
	switch {
	case s.armed == nil:
		return nil, nil
	case s.broker != nil:
		ctx, cancel := context.WithTimeout(ctx, countTimeout)
		defer cancel()
		found, err := s.survey(ctx)
		if err != nil {
			return nil, err
		}
		return new(len(found.closable)), nil
	case len(s.armed.Proxies) > 0:
		live := 0
		for _, c := range s.clients {
			live += len(c.proxy.Live())
		}
		return &live, nil
	default:
		return nil, nil
	}
}
