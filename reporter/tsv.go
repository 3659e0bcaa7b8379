package reporter

import (
	"io"
	"strconv"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

const tsvHeader = "epoch\tphase\tlang\trss_kb\tfds\tthreads\tpublished\tconsumed\tconnections\n"

// tsvFile streams AceMQ's raw readings.
type tsvFile struct {
	spool *spool
	began time.Time
	// rows are those of the open round, which has no connection count yet.
	rows []tsvRow
	at   float64
	// finalFrom is where the latest final rows begin, while inFinal.
	finalFrom int64
	inFinal   bool
	line      []byte

	// A fast run may get through all its cycles between two timed readings, so
	// each cycle's settled readings make a round too. latest has every client's
	// last steady row, to fill the place of one that did not settle.
	fast       bool
	latest     []tsvRow
	places     map[string]int
	hasSettled bool
}

type tsvRow struct {
	// name is ready for the file. It is empty until the client has been read.
	name string
	// counts are in the order of the header, from rss_kb to consumed.
	counts      [5]int64
	connections int64
}

func (t *tsvFile) begin(plan *event.Plan, began time.Time) {
	if t.spool == nil {
		return
	}
	t.began, t.fast = began, plan.Schedule.Fast
	t.latest, t.places = make([]tsvRow, len(plan.Clients)), map[string]int{}
	for i, c := range plan.Clients {
		t.places[c.Name] = i
	}
}

// row gives a reading's row, and false where there is no file or no such client.
func (t *tsvFile) row(client string, c *event.ClientReading) (tsvRow, bool) {
	place, planned := t.places[client]
	if !planned {
		return tsvRow{}, false
	}
	row := tsvRow{name: t.latest[place].name, counts: [5]int64{0, 0, 0, unread, unread}, connections: orUnread(c.Connections)}
	if row.name == "" {
		row.name = spreadsheetText(client)
	}
	if !c.Gone {
		row.counts = [5]int64{orUnread(c.RSSKB), orUnread(c.Descriptors), orUnread(c.Threads), orUnread(c.Published), orUnread(c.Consumed)}
	}
	if !c.Unsettled || c.Gone {
		t.latest[place] = row
	}
	return row, true
}

func (t *tsvFile) beginRound(now float64) { t.at = now }

func (t *tsvFile) addReading(c *event.ClientReading) {
	if row, wanted := t.row(c.Client, c); wanted {
		t.rows = append(t.rows, row)
	}
}

func (t *tsvFile) endRound(phase event.PhaseName, connections int) {
	t.write(t.rows, t.at, phase, int64(connections))
	t.rows = t.rows[:0]
}

func (t *tsvFile) addSettled(r *event.Recovery) {
	if t.fast {
		_, t.hasSettled = t.row(r.Client, r.Settled)
	}
}

func (t *tsvFile) writeSettled(now float64) {
	connections := int64(unread)
	for _, row := range t.latest {
		if row.name != "" && row.connections != unread {
			connections = max(connections, 0) + row.connections
		}
	}
	t.write(t.latest, now, event.PhaseCycling, connections)
	t.hasSettled = false
}

func (t *tsvFile) write(rows []tsvRow, at float64, phase event.PhaseName, connections int64) {
	if len(rows) == 0 {
		return
	}
	final := phase == event.PhaseFinal
	switch {
	case final && !t.inFinal:
		t.finalFrom = t.spool.size
	case !final && t.inFinal:
		// The run went back to its cycles, and only its last final readings count.
		t.spool.rewind(t.finalFrom)
	}
	t.inFinal = final

	// The run's own clock, so that a step of the wall clock changes no import's verdict.
	epoch := t.began.Add(event.Duration(at)).Round(time.Millisecond).Unix()
	for _, row := range rows {
		if row.name == "" {
			continue
		}
		line := strconv.AppendInt(t.line[:0], epoch, 10)
		line = append(append(line, '\t'), phase...)
		line = append(append(line, '\t'), row.name...)
		for _, count := range row.counts {
			line = strconv.AppendInt(append(line, '\t'), count, 10)
		}
		t.line = append(strconv.AppendInt(append(line, '\t'), connections, 10), '\n')
		t.spool.write(t.line)
	}
}

func (r *report) writeTSV(w io.Writer) error { return r.rounds.tsv.spool.copyTo(w, tsvHeader) }

func orUnread(count *int64) int64 {
	if count == nil {
		return unread
	}
	return *count
}

// spreadsheetText keeps a name in its cell, and from being taken for a formula.
func spreadsheetText(name string) string {
	name = phrase.Plain(name)
	if name == "" {
		return name
	}
	switch name[0] {
	case '=', '+', '-', '@', '"':
		return "'" + name
	}
	return name
}
