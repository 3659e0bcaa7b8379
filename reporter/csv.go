package reporter

import (
	"cmp"
	"io"
	"math"
	"strconv"

	"github.com/soakctl/soakctl/bus/event"
)

const csvHeader = "elapsed_s,parent_rss_kb,parent_fd,parent_threads,child_rss_kb,child_fd,child_threads,calls,p50_us,p99_us\n"

// csvFile streams cMCP's raw readings. The format has no column for a name, so
// it follows the plan's first client.
type csvFile struct {
	spool   *spool
	client  string
	started float64
	// calls is the counter at the last row. It is nil where the client was
	// adopted, and made an unknown number of calls before the run.
	calls *int64
	line  []byte
}

func (c *csvFile) begin(plan *event.Plan) {
	if len(plan.Clients) > 0 {
		c.client, c.calls = plan.Clients[0].Name, new(int64)
	}
}

func (c *csvFile) addStarted(p *event.Started, now float64) {
	if p.Client != c.client {
		return
	}
	c.started = now
	if p.Adopted {
		c.calls = nil
	}
}

// addReading leaves out a reading that lacks a figure, as the format has no mark for one.
func (c *csvFile) addReading(r *event.ClientReading, now float64) {
	if c.spool == nil || r.Client != c.client || r.Gone {
		return
	}
	parent := parentOf(r)
	if !whole(parent) || !whole(r.Usage) {
		return
	}
	line := c.line[:0]
	for _, value := range [...]int64{
		int64(rounded(now - c.started)),
		*parent.RSSKB, *parent.Descriptors, *parent.Threads,
		*r.RSSKB - *parent.RSSKB, *r.Descriptors - *parent.Descriptors, *r.Threads - *parent.Threads,
		c.window(cmp.Or(r.Published, r.Consumed)), microseconds(r.P50Ms), microseconds(r.P99Ms),
	} {
		line = append(strconv.AppendInt(line, value, 10), ',')
	}
	line[len(line)-1] = '\n'
	c.spool.write(line)
	c.line = line
}

// window gives the calls since the last row.
func (c *csvFile) window(counter *int64) int64 {
	if counter == nil {
		return 0
	}
	if c.calls == nil {
		c.calls = new(*counter)
	}
	calls := *counter - *c.calls
	*c.calls = *counter
	if calls < 0 {
		// The load began to count afresh.
		return *counter
	}
	return calls
}

func (r *report) writeCSV(w io.Writer) error { return r.csv.spool.copyTo(w, csvHeader) }

func whole(u event.Usage) bool { return u.RSSKB != nil && u.Descriptors != nil && u.Threads != nil }

func microseconds(ms *float64) int64 {
	if ms == nil {
		return 0
	}
	return int64(math.Round(*ms * 1000))
}
