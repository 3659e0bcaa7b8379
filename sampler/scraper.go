package sampler

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	scrapeTime = 5 * time.Second
	// maxPage bounds an endpoint's page, and maxWatched the lines of it that are kept.
	maxPage, maxWatched = 32 << 20, 1 << 20
	// patience is how many scrapes in a row may fall short before the user is told.
	patience = 3
)

// scraper reads one client's Prometheus endpoint in the background, so that no
// reading waits for it. A nil scraper stands for a client without one.
type scraper struct {
	client  string
	metrics event.Metrics
	http    *http.Client
	asked   chan struct{}
	pending atomic.Int64
	latest  atomic.Pointer[map[string]float64]
}

func newScraper(c event.Client) *scraper {
	if c.Metrics == nil {
		return nil
	}
	return &scraper{client: c.Name, metrics: *c.Metrics, asked: make(chan struct{}, 1), http: &http.Client{
		Timeout: scrapeTime,
		// One connection that stays open keeps the client's own counts level.
		Transport:     &http.Transport{MaxConnsPerHost: 1},
		CheckRedirect: sameHost,
	}}
}

func sameHost(next *http.Request, earlier []*http.Request) error {
	if next.URL.Host != earlier[0].URL.Host || len(earlier) > 3 {
		return http.ErrUseLastResponse
	}
	return nil
}

// ask starts a scrape, unless one is waiting to start.
func (s *scraper) ask() {
	if s == nil {
		return
	}
	select {
	case s.asked <- struct{}{}:
		s.pending.Add(1)
	default:
	}
}

func (s *scraper) busy() bool { return s != nil && s.pending.Load() > 0 }

// gauges gives the latest scrape's values, which the caller must not change.
func (s *scraper) gauges() map[string]float64 {
	if s == nil || s.latest.Load() == nil {
		return nil
	}
	return *s.latest.Load()
}

func (s *scraper) run(ctx context.Context, publish func(string, event.Payload)) {
	defer s.http.CloseIdleConnections()
	failures := 0
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.asked:
		}
		gauges, err := s.scrape(ctx)
		s.latest.Store(&gauges)
		s.pending.Add(-1)
		if err == nil && failures < patience {
			failures = 0
		} else if failures++; failures == patience && ctx.Err() == nil {
			publish("metrics/"+s.client, &event.Notice{
				Message: fmt.Sprintf("%s: cannot read its metrics: %v; check metrics.url and metrics.watch", s.client, err),
			})
		}
	}
}

func (s *scraper) scrape(ctx context.Context) (map[string]float64, error) {
	var response *http.Response
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.metrics.URL, nil)
	if err == nil {
		request.Header.Set("Accept", "text/plain;version=0.0.4")
		response, err = s.http.Do(request)
	}
	// The URL may hold a secret, so only the cause is passed on.
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the endpoint answered with status %d", response.StatusCode)
	}
	return readGauges(http.MaxBytesReader(nil, response.Body, maxPage), s.metrics.Watch)
}

// readGauges sums the series that each watched name selects. A name may carry
// labels that a series must have, as in `pool_size{pool="db"}`. The error for a
// name that selects nothing comes with the values of the others.
func readGauges(page io.Reader, watch []string) (map[string]float64, error) {
	wanted := make([]series, len(watch))
	for i, name := range watch {
		parsed, err := parseSeries(strings.NewReader(name + " 0\n"))
		if err != nil || len(parsed) != 1 {
			return nil, fmt.Errorf("%q is not a metric's name", name)
		}
		wanted[i] = parsed[0]
	}
	// Without the comments that give types, a histogram's count is a series like any other.
	var kept bytes.Buffer
	lines := bufio.NewScanner(page)
	for lines.Scan() && kept.Len() <= maxWatched {
		if slices.ContainsFunc(wanted, func(w series) bool { return bytes.HasPrefix(lines.Bytes(), []byte(w.name)) }) {
			fmt.Fprintln(&kept, lines.Text())
		}
	}
	if kept.Len() > maxWatched {
		return nil, errors.New("the watched series take more than 1 MiB")
	}
	found, err := parseSeries(&kept)
	if err = errors.Join(lines.Err(), err); err != nil {
		return nil, err
	}
	gauges := map[string]float64{}
	for i, name := range watch {
		var sum float64
		matches := 0
		for _, s := range found {
			if wanted[i].selects(s) {
				sum, matches = sum+s.value, matches+1
			}
		}
		if matches == 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
			err = fmt.Errorf("the endpoint has no value for %s", name)
		} else {
			gauges[name] = sum
		}
	}
	return gauges, err
}

type series struct {
	name   string
	labels map[string]string
	value  float64
}

func (s series) selects(other series) bool {
	for label, value := range s.labels {
		if other.labels[label] != value {
			return false
		}
	}
	return s.name == other.name
}

func parseSeries(text io.Reader) ([]series, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(text)
	var all []series
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			s := series{name: name, labels: map[string]string{}, value: metric.GetUntyped().GetValue()}
			for _, label := range metric.GetLabel() {
				s.labels[label.GetName()] = label.GetValue()
			}
			all = append(all, s)
		}
	}
	return all, err
}
