package reporter

import (
	"maps"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/series"
)

// The columns of a client's totals. A process's series has the first usageColumns of them.
const (
	memoryColumn = iota
	descriptorsColumn
	threadsColumn
	processesColumn
	latencyColumn
	recoveriesColumn
	publishedColumn
	consumedColumn
	totalsColumns

	usageColumns          = processesColumn
	partsRecoveriesColumn = 2 * usageColumns
)

// A run's clients share rowBudget rows, within these bounds for each.
const (
	rowBudget = 256_000
	mostRows  = 16_384
	leastRows = 64
	maxGauges = 16
)

// heapGauge is the name under which a JVM's own figure is charted.
const heapGauge = "JVM heap after collections (MB)"

// history is one client's readings over the run.
type history struct {
	limit  int
	totals *series.Series
	// parts has the parent's columns, the children's and the recoveries, from the first
	// reading that showed a child.
	parts       *series.Series
	mostInTree  int
	gauges      map[string]*series.Series
	latest      [totalsColumns]float32
	gone        bool
	hits        int
	recoveries  int
	hasReadings bool
	// latency is the latest that was read. The reading after a recovery may have none.
	latency float32
	// overdue is the cycle from which it has not come back in time, or 0.
	overdue int
}

func newHistory(clients int) *history {
	limit := min(max(rowBudget/clients, leastRows), mostRows)
	return &history{limit: limit, totals: series.New(totalsColumns, limit), gauges: map[string]*series.Series{}}
}

func (h *history) add(c *event.ClientReading, now float64) {
	if h.gone = c.Gone; h.gone {
		return
	}
	row := &h.latest
	putUsage(row[:], c.Usage)
	row[processesColumn], row[latencyColumn] = series.Missing, cell(c.P99Ms)
	if c.P99Ms != nil {
		h.latency = row[latencyColumn]
	}
	if c.Processes > 0 {
		row[processesColumn] = float32(c.Processes)
	}
	row[recoveriesColumn] = float32(h.recoveries)
	row[publishedColumn], row[consumedColumn] = cell(c.Published), cell(c.Consumed)
	h.totals.Add(now, row[:])
	h.hasReadings = true

	if len(c.Tree) > 0 || h.parts != nil {
		h.addParts(c, now)
	}
	if len(c.Gauges) > 0 {
		h.addGauges(c.Gauges, now)
	}
	if c.JVM != nil {
		h.addGauge(heapGauge, float64(c.JVM.SurvivedKB)/1024, now)
	}
}

func (h *history) addParts(c *event.ClientReading, now float64) {
	if h.parts == nil {
		h.parts = series.New(partsRecoveriesColumn+1, h.limit/2)
	}
	h.mostInTree = max(h.mostInTree, len(c.Tree))
	row := [...]float32{partsRecoveriesColumn: float32(h.recoveries)}
	putUsage(row[:], parentOf(c))
	for column := range usageColumns {
		row[usageColumns+column] = series.Missing
		if len(c.Tree) > 1 {
			row[usageColumns+column] = h.latest[column] - row[column]
		}
	}
	h.parts.Add(now, row[:])
}

func (h *history) addGauges(gauges map[string]float64, now float64) {
	if room := maxGauges - len(h.gauges); room > 0 && len(gauges) > room {
		// Which of them get the last places must not depend on a map's order.
		for _, name := range slices.Sorted(maps.Keys(gauges)) {
			h.addGauge(name, gauges[name], now)
		}
		return
	}
	for name, value := range gauges {
		h.addGauge(name, value, now)
	}
}

func (h *history) addGauge(name string, value, now float64) {
	gauge := h.gauges[name]
	if gauge == nil {
		if len(h.gauges) == maxGauges {
			return
		}
		gauge = series.New(2, h.limit/8)
		h.gauges[name] = gauge
	}
	gauge.Add(now, []float32{float32(value), float32(h.recoveries)})
}

// parentOf gives what the client's first process holds.
func parentOf(c *event.ClientReading) event.Usage {
	if len(c.Tree) > 0 {
		return c.Tree[0].Usage
	}
	return c.Usage
}

func putUsage(row []float32, u event.Usage) {
	row[memoryColumn], row[descriptorsColumn], row[threadsColumn] = cell(u.RSSKB), cell(u.Descriptors), cell(u.Threads)
}

func cell[T int64 | float64](value *T) float32 {
	if value == nil {
		return series.Missing
	}
	return float32(*value)
}
