package live

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

// column is one figure of a client that has been read. An empty cell has nothing to say.
type column struct {
	title string
	cell  func(*client) string
}

// columns is in the order of importance, as a narrow window loses the last ones.
var columns = []column{
	{"memory", func(c *client) string { return phrase.Megabytes(c.read.RSSKB) }},
	{"fds", grown(func(r *event.ClientReading) *int64 { return r.Descriptors })},
	{"threads", grown(func(r *event.ClientReading) *int64 { return r.Threads })},
	{"recoveries", func(c *client) string {
		if c.recoveries == 0 {
			return ""
		}
		return strconv.Itoa(c.recoveries)
	}},
	{"p99", func(c *client) string {
		if c.read.P99Ms == nil {
			return ""
		}
		return phrase.Number(*c.read.P99Ms) + "ms"
	}},
	{"published", func(c *client) string { return counter(c.read.Published) }},
	{"consumed", func(c *client) string { return counter(c.read.Consumed) }},
}

// grown shows a count with its change since the baseline.
func grown(of func(*event.ClientReading) *int64) func(*client) string {
	return func(c *client) string {
		now := of(c.read)
		if now == nil || c.baseline == nil || of(c.baseline) == nil || *of(c.baseline) == *now {
			return phrase.Count(now)
		}
		return fmt.Sprintf("%d (%+d)", *now, *now-*of(c.baseline))
	}
}

func counter(count *int64) string {
	if count == nil {
		return ""
	}
	return phrase.Count(count)
}

// shown picks at most limit clients, and where that is not all, the troubled ones first.
func (s *state) shown(limit int) (clients []*client, omitted int) {
	if len(s.clients) <= limit {
		return s.clients, 0
	}
	calm := func(c *client) bool { return !c.troubled() }
	clients = slices.Concat(slices.DeleteFunc(slices.Clone(s.clients), calm), slices.DeleteFunc(slices.Clone(s.clients), (*client).troubled))
	return clients[:limit], len(clients) - limit
}
