package console

import (
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter"
)

func TestMetricsHaveOnlyWhatIsCurrent(t *testing.T) {
	const gauge = "a\"} 1\nsoakctl_forged{\\"
	run := &followed{id: "r", fold: reporter.New(event.Files{})}
	s := &server{live: &monitor{run: run}}
	after := func(payloads ...event.Payload) string {
		for _, p := range payloads {
			run.add(event.Event{Data: p})
		}
		w := httptest.NewRecorder()
		s.serveMetrics(w, nil)
		return w.Body.String()
	}
	check := func(text string, present, absent []string) {
		t.Helper()
		for _, line := range append(present, absent...) {
			if has, want := strings.Contains(text, "\nsoakctl_"+line), slices.Contains(present, line); has != want {
				t.Errorf("%s is there: %t, in\n%s", line, has, text)
			}
		}
	}

	text := after(
		&event.Plan{Clients: []event.Client{{Name: "a"}, {Name: "b"}}},
		&event.Reading{Clients: []event.ClientReading{
			{Client: "a", P99Ms: new(250.0)},
			{Client: "b", Usage: event.Usage{Threads: new(int64(3))}, Gauges: map[string]float64{gauge: 7}},
		}},
		&event.Recovery{Client: "a", Settled: &event.ClientReading{Client: "a", Usage: event.Usage{RSSKB: new(int64(2))}}},
	)
	check(text, []string{
		"running 1", `client_resident_memory_bytes{client="a"} 2048`, `client_latency_p99_seconds{client="a"} 0.25`,
		`client_recoveries_total{client="a"} 1`, `client_threads{client="b"} 3`,
	}, []string{`client_threads{client="a"}`, "client_descriptors", "forged"})
	parser := expfmt.NewTextParser(model.LegacyValidation)
	parsed, err := parser.TextToMetricFamilies(strings.NewReader(text))
	must(t, err)
	if got := parsed["soakctl_client_gauge"].GetMetric()[0].GetLabel()[1].GetValue(); got != gauge {
		t.Errorf("the gauge is called %q", got)
	}

	check(after(&event.Exited{Client: "b"}), []string{`client_up{client="b"} 0`}, []string{"client_threads"})
	check(after(&event.Abort{}, &event.End{}), []string{"running 0", "last_run_passed 0"}, []string{"client_"})
}
