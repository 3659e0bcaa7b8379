package reporter

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/series"
	"github.com/soakctl/soakctl/reporter/web"
)

// Document is the JSON report: AceMQ's keys, and after them our own.
type Document struct {
	Source  string        `json:"source"`
	ID      string        `json:"id"`
	Verdict event.Outcome `json:"verdict"`
	Summary string        `json:"summary"`

	Cycles          int     `json:"cycles"`
	CycleSeconds    float64 `json:"cycleSeconds"`
	SampleSeconds   float64 `json:"sampleSeconds"`
	WarmupSeconds   float64 `json:"warmupSeconds"`
	CooldownSeconds float64 `json:"cooldownSeconds"`

	Settled     string `json:"settled"`
	SettledLow  *int   `json:"settledLow"`
	SettledHigh *int   `json:"settledHigh"`
	AfterClose  string `json:"afterClose"`
	// AfterCloseCounts has one count for each cycle, null where none was taken.
	AfterCloseCounts []*int32 `json:"afterCloseCounts"`

	Allowances  string  `json:"allowances"`
	FDSlack     int     `json:"fdSlack"`
	ThreadSlack int     `json:"threadSlack"`
	RSSFactor   float64 `json:"rssFactor"`

	Known    []string         `json:"known"`
	Failures []string         `json:"failures"`
	Report   string           `json:"report"`
	Readings string           `json:"readings"`
	Clients  []DocumentClient `json:"clients"`

	Findings []event.Finding `json:"findings"`
	// Reason says why the verdict is INCOMPLETE.
	Reason         string            `json:"reason,omitempty"`
	Gate           event.Gate        `json:"gate"`
	Leg            string            `json:"leg,omitempty"`
	Faults         []event.FaultKind `json:"faults"`
	Fast           bool              `json:"fast"`
	CyclesDone     int               `json:"cyclesDone"`
	ElapsedSeconds float64           `json:"elapsedSeconds"`
	// Sensitivity states the smallest leak that a pass could have seen.
	Sensitivity string     `json:"sensitivity,omitempty"`
	Incidents   []Incident `json:"incidents"`
	// Remarks has the incidents, and the closes that were refused, unmatched or spared, as sentences.
	Remarks []string `json:"remarks"`
	Log     string   `json:"log,omitempty"`

	Series map[string][]Point `json:"series"`
}

// DocumentClient is one client's line in the JSON report.
type DocumentClient struct {
	Library string `json:"library"`
	// Verdict is the table's notes.
	Verdict       string `json:"verdict"`
	RSSBefore     string `json:"rssBefore"`
	RSSAfter      string `json:"rssAfter"`
	FDsBefore     string `json:"fdsBefore"`
	FDsAfter      string `json:"fdsAfter"`
	ThreadsBefore string `json:"threadsBefore"`
	ThreadsAfter  string `json:"threadsAfter"`
	RSSBeforeKB   *int64 `json:"rssBeforeKb"`
	RSSAfterKB    *int64 `json:"rssAfterKb"`

	// Recoveries counts the confirmed ones. It is null where an import cannot tell.
	Recoveries       *int          `json:"recoveries"`
	RecoverySeconds  *event.Spread `json:"recoverySeconds,omitempty"`
	DialsPerRecovery *float64      `json:"dialsPerRecovery,omitempty"`
	P99Ms            *event.Level  `json:"p99Ms,omitempty"`
	Trends           []event.Trend `json:"trends,omitempty"`
	Parts            []event.Part  `json:"parts,omitempty"`
}

// Point is one reading: minutes into the run, resident MB, descriptors and
// threads. A value that could not be read is NaN, and null in JSON.
type Point [4]float64

// UnmarshalJSON implements json.Unmarshaler.
func (p *Point) UnmarshalJSON(data []byte) error {
	*p = Point{math.NaN(), math.NaN(), math.NaN(), math.NaN()}
	return json.Unmarshal(data, (*[4]float64)(p))
}

// MarshalJSON implements json.Marshaler.
func (p Point) MarshalJSON() ([]byte, error) { return web.Values(p[:]).MarshalJSON() }

// WriteJSON writes the JSON report.
func (f *Fold) WriteJSON(w io.Writer, v *event.Verdict) error { return f.judged(v).writeJSON(w) }

// writeJSON indents the document but for its series, which are streamed a client a line.
func (r *report) writeJSON(w io.Writer) error {
	head, err := json.MarshalIndent(r.document(), "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s{", bytes.TrimSuffix(head, []byte("null\n}")))
	separator := ""
	for _, row := range r.rows {
		entry, err := json.Marshal(map[string][]Point{row.Client: points(row.totals)})
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n    %s", separator, entry[1:len(entry)-1])
		separator = ","
	}
	fmt.Fprint(out, "\n  }\n}\n")
	return out.Flush()
}

func points(totals *series.Series) []Point {
	list := make([]Point, totals.Len())
	for i := range list {
		row := totals.Row(i)
		list[i] = Point{rounded(totals.Time(i) / 60), rounded(float64(row[memoryColumn]) / 1024), float64(row[descriptorsColumn]), float64(row[threadsColumn])}
	}
	return list
}

// document gives all but the series.
func (r *report) document() Document {
	s, l := r.plan.Schedule, r.plan.Limits
	d := Document{
		Source: "framework", ID: "soak-" + r.plan.Stamp, Verdict: r.verdict.Outcome, Summary: r.headline(),
		Cycles: s.Cycles, CycleSeconds: s.CycleSeconds, SampleSeconds: s.SampleSeconds, WarmupSeconds: s.WarmupSeconds, CooldownSeconds: s.CooldownSeconds,
		Settled: r.rounds.settled.String(), AfterClose: r.afterClose(), AfterCloseCounts: make([]*int32, len(r.closes.counts)),
		Allowances: r.allowances(), FDSlack: l.Descriptors, ThreadSlack: l.Threads, RSSFactor: l.MemoryFactor,
		Known: messages(r.findings(event.StatusKnown)), Failures: messages(r.findings(event.StatusFailed)),
		Report: r.quoted(r.plan.Files.Markdown), Readings: r.readingsPath(), Log: r.quoted(r.plan.Files.Log),
		Clients:  []DocumentClient{},
		Findings: append([]event.Finding{}, r.verdict.Findings...),
		Reason:   r.verdict.Reason, Gate: r.plan.Gate, Leg: r.plan.Leg, Fast: s.Fast,
		Faults:     append([]event.FaultKind{}, r.plan.Faults.Kinds...),
		CyclesDone: r.closes.cycles, ElapsedSeconds: rounded(r.progress.Now()), Sensitivity: r.sensitivity(),
		Incidents: append([]Incident{}, r.incidents.list...), Remarks: r.remarks(),
	}
	if settled := r.rounds.settled; settled.counts > 0 {
		d.SettledLow, d.SettledHigh = &settled.low, &settled.high
	}
	for i, count := range r.closes.counts {
		if count != unread {
			d.AfterCloseCounts[i] = &r.closes.counts[i]
		}
	}
	for _, row := range r.rows {
		cells := usageCells(row.Before, row.after())
		d.Clients = append(d.Clients, DocumentClient{
			Library: row.Client, Verdict: row.notes,
			RSSBefore: cells[0], RSSAfter: cells[1], FDsBefore: cells[2], FDsAfter: cells[3], ThreadsBefore: cells[4], ThreadsAfter: cells[5],
			RSSBeforeKB: row.Before.RSSKB, RSSAfterKB: row.after().RSSKB,
			Recoveries: row.Recoveries, RecoverySeconds: row.RecoverySeconds, DialsPerRecovery: row.DialsPerRecovery,
			P99Ms: row.P99Ms, Trends: row.Trends, Parts: row.Parts,
		})
	}
	return d
}

func messages(findings []event.Finding) []string {
	list := make([]string, len(findings))
	for i, f := range findings {
		list[i] = f.Message
	}
	return list
}
