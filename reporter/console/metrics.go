package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/soakctl/soakctl/bus/event"
)

// readings holds each client's latest reading, and how often it has recovered.
type readings struct {
	latest     map[string]event.ClientReading
	recoveries map[string]int
}

func (r *readings) add(e event.Event) {
	switch data := e.Data.(type) {
	case *event.Plan:
		r.latest, r.recoveries = map[string]event.ClientReading{}, map[string]int{}
		for _, c := range data.Clients {
			r.recoveries[c.Name] = 0
		}
	case *event.Reading:
		for _, c := range data.Clients {
			r.keep(c)
		}
	case *event.Exited:
		r.keep(event.ClientReading{Client: data.Client, Gone: true})
	case *event.Recovery:
		if _, planned := r.recoveries[data.Client]; planned {
			r.recoveries[data.Client]++
		}
		if data.Settled != nil {
			settled, before := *data.Settled, r.latest[data.Client]
			// Latency is measured from one periodic reading to the next.
			settled.P50Ms, settled.P99Ms = cmp.Or(settled.P50Ms, before.P50Ms), cmp.Or(settled.P99Ms, before.P99Ms)
			r.keep(settled)
		}
	}
}

func (r *readings) keep(c event.ClientReading) {
	if _, planned := r.recoveries[c.Client]; planned {
		r.latest[c.Client] = c
	}
}

// clientMetrics give nil for a figure that was not read, which is then left out.
var clientMetrics = []struct {
	name, help string
	value      func(c event.ClientReading) *float64
}{
	{"up", "Whether the client's first process is running.", func(c event.ClientReading) *float64 { return new(truth(!c.Gone)) }},
	{"resident_memory_bytes", "Resident memory of the process tree.", func(c event.ClientReading) *float64 { return scaled(c.RSSKB, 1024) }},
	{"descriptors", "Open descriptors of the process tree.", func(c event.ClientReading) *float64 { return scaled(c.Descriptors, 1) }},
	{"threads", "Threads of the process tree.", func(c event.ClientReading) *float64 { return scaled(c.Threads, 1) }},
	{"latency_p50_seconds", "Median latency since the reading before.", func(c event.ClientReading) *float64 { return scaled(c.P50Ms, 0.001) }},
	{"latency_p99_seconds", "p99 latency since the reading before.", func(c event.ClientReading) *float64 { return scaled(c.P99Ms, 0.001) }},
	{"published_total", "The load's own count of what it published.", func(c event.ClientReading) *float64 { return scaled(c.Published, 1) }},
	{"consumed_total", "The load's own count of what it consumed.", func(c event.ClientReading) *float64 { return scaled(c.Consumed, 1) }},
	{"failed_total", "The load's own count of its errors.", func(c event.ClientReading) *float64 { return scaled(c.Failed, 1) }},
}

func scaled[T int64 | float64](value *T, factor float64) *float64 {
	if value == nil {
		return nil
	}
	return new(float64(*value) * factor)
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// families gathers samples by the name of their metric.
type families map[string]*dto.MetricFamily

// add takes the labels as names and values in turn.
func (all families) add(name, help string, value float64, labels ...string) {
	kind, metric := dto.MetricType_GAUGE, &dto.Metric{Gauge: &dto.Gauge{Value: &value}}
	if strings.HasSuffix(name, "_total") {
		kind, metric = dto.MetricType_COUNTER, &dto.Metric{Counter: &dto.Counter{Value: &value}}
	}
	for pair := range slices.Chunk(labels, 2) {
		metric.Label = append(metric.Label, &dto.LabelPair{Name: &pair[0], Value: new(strings.ToValidUTF8(pair[1], "?"))})
	}
	if all[name] == nil {
		all[name] = &dto.MetricFamily{Name: new("soakctl_" + name), Help: &help, Type: &kind}
	}
	all[name].Metric = append(all[name].Metric, metric)
}

// metrics has readings only while a soak runs, so that none goes stale.
func (m *monitor) metrics() families {
	m.mu.Lock()
	defer m.mu.Unlock()
	all, f := families{}, m.run
	all.add("running", "Whether a soak is running.", truth(f != nil && !f.ended))
	if f == nil {
		return all
	}
	if f.ended {
		all.add("last_run_passed", "Whether the last soak that this console followed passed.", truth(f.verdict != nil && f.verdict.Outcome == event.Passed))
		return all
	}
	figures := f.progress.Figures(0)
	all.add("phase", "The run's phase.", 1, "run", f.id, "phase", string(figures.Phase))
	all.add("cycle", "The faults so far.", float64(figures.Cycle))
	all.add("cycles", "The faults planned.", float64(figures.Cycles))
	for _, name := range slices.Sorted(maps.Keys(f.readings.latest)) {
		c := f.readings.latest[name]
		for _, metric := range clientMetrics {
			if value := metric.value(c); value != nil {
				all.add("client_"+metric.name, metric.help, *value, "client", name)
			}
		}
		all.add("client_recoveries_total", "Confirmed recoveries.", float64(f.readings.recoveries[name]), "client", name)
		for _, gauge := range slices.Sorted(maps.Keys(c.Gauges)) {
			all.add("client_gauge", "A gauge that the client reports.", c.Gauges[gauge], "client", name, "name", gauge)
		}
	}
	return all
}

func (s *server) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	all := s.live.metrics()
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if _, err := expfmt.MetricFamilyToText(w, all[name]); err != nil {
			return
		}
	}
}
