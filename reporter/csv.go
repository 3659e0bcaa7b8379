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

	schedule event.Schedule
	// due is the time into the client's run before which no row is written.
	due float64
	// samples is the load's count of sample lines a period ago, and waited
	// says that it had not changed then either.
	samples      int64
	waited       bool
	hadChild     bool
	p50Ms, p99Ms *float64
}

func (c *csvFile) begin(plan *event.Plan) {
	if len(plan.Clients) > 0 {
		c.client, c.calls = plan.Clients[0].Name, new(int64)
		c.schedule = plan.Schedule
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
	if c.spool == nil || r.Client != c.client {
		return
	}
	elapsed := now - c.started
	c.p50Ms, c.p99Ms = cmp.Or(r.P50Ms, c.p50Ms), cmp.Or(r.P99Ms, c.p99Ms)
	if r.Gone && elapsed < c.schedule.DurationSeconds-c.schedule.SampleSeconds-1 {
		// Zeros are how cMCP's drivers show a dead process. Without them the file would replay as a shorter, clean run.
		c.write([10]int64{int64(rounded(elapsed))})
	}
	parent := parentOf(r)
	if r.Gone || !whole(parent) || !whole(r.Usage) || !c.endsWindow(r, elapsed) {
		return
	}
	c.write([10]int64{
		int64(rounded(elapsed)),
		*parent.RSSKB, *parent.Descriptors, *parent.Threads,
		*r.RSSKB - *parent.RSSKB, *r.Descriptors - *parent.Descriptors, *r.Threads - *parent.Threads,
		c.window(cmp.Or(r.Published, r.Consumed)), microseconds(c.p50Ms), microseconds(c.p99Ms),
	})
	c.p50Ms, c.p99Ms = nil, nil
}

// endsWindow picks one reading a period, as there are more under churn. It
// passes over one that came just ahead of the load's report, which would show no calls.
func (c *csvFile) endsWindow(r *event.ClientReading, elapsed float64) bool {
	period := c.schedule.SampleSeconds
	if period == 0 || c.schedule.DurationSeconds == 0 {
		return true
	}
	// The last reading comes this much early, at most.
	early := min(period/4, 0.25) + 0.01
	if elapsed < max(c.due, period)-early {
		return false
	}
	// One reading may fall between two of the server's lifetimes.
	between := c.hadChild && len(r.Tree) == 0
	if c.hadChild = len(r.Tree) > 0; between {
		return false
	}
	c.due = period * (math.Floor((elapsed+early)/period) + 1)
	stale := r.Samples > 0 && r.Samples == c.samples
	pass := stale && !c.waited
	c.samples, c.waited = r.Samples, stale
	return !pass
}

func (c *csvFile) write(row [10]int64) {
	line := c.line[:0]
	for _, value := range row {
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
