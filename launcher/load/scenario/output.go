package scenario

import (
	"encoding/json"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// line is the sample line. It sums the scenario's activities, as its readers take each line for the same client.
type line struct {
	event.Sample
	Recoveries    int64    `json:"recoveries,omitempty"`
	Lost          *int64   `json:"lost,omitempty"`
	Duplicated    *int64   `json:"duplicated,omitempty"`
	EndToEndP50Ms *float64 `json:"endToEndP50Ms,omitempty"`
	EndToEndP99Ms *float64 `json:"endToEndP99Ms,omitempty"`
}

// firstLook is how often the output looks for the first finished op, which the first line waits for.
const firstLook = 20 * time.Millisecond

// output prints the sample lines, and a terminal's progress and summary.
type output struct {
	Options
	scenario *Scenario
	fail     func()

	printing sync.WaitGroup
	ended    chan struct{}
	window   load.Window
	gauges   gauges
	last     line
	err      error
}

func newOutput(s *Scenario, o Options, fail func()) *output {
	return &output{Options: o, scenario: s, fail: fail, window: load.NewWindow()}
}

// begin starts the lines, once an activity is at work.
func (o *output) begin() {
	if o.ended != nil {
		return
	}
	o.ended, o.last.At = make(chan struct{}), time.Now()
	var perSecond float64
	for _, a := range o.scenario.activities {
		perSecond = max(perSecond, param.Get(a.Params, "samples", param.ParseFloat))
	}
	o.printing.Go(func() { o.follow(time.Duration(float64(time.Second) / perSecond)) })
}

func (o *output) follow(interval time.Duration) {
	// A soak waits for the first line, so that one comes as soon as there is work to show.
	early := o.scenario.soaked
	ticker := time.NewTicker(interval)
	if early {
		ticker.Reset(min(firstLook, interval))
	}
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-o.ended:
			return
		}
		l := o.collect()
		if early {
			if *l.Published == 0 && time.Since(o.last.At) < interval {
				continue
			}
			early = false
			ticker.Reset(interval)
		}
		l.Gauges = o.gauges.read()
		o.print(l)
		if o.Terminal {
			for _, a := range o.scenario.running() {
				if status := a.Status(); status.State == load.Running {
					fmt.Fprintln(o.scenario.stderr, progress(status))
				}
			}
		}
	}
}

// finish prints the last line. It has no gauges, as those of a stopped engine would read as a drop.
func (o *output) finish() error {
	if o.ended == nil {
		return nil
	}
	close(o.ended)
	o.printing.Wait()
	o.print(o.collect())
	if o.Terminal {
		for _, a := range o.scenario.running() {
			fmt.Fprint(o.scenario.stderr, Describe(a.Status()))
		}
	}
	return o.err
}

func (o *output) collect() line {
	l := line{Sample: event.Sample{At: time.Now()}}
	for _, a := range o.scenario.running() {
		counts := a.Meter.Collect(o.window)
		add(&l.Published, &counts.Published)
		add(&l.Consumed, counts.Consumed)
		add(&l.Failed, &counts.Failed)
		add(&l.Lost, counts.Lost)
		add(&l.Duplicated, counts.Duplicated)
		l.Recoveries += counts.Recoveries
	}
	return l
}

// print closes the window with l.
func (o *output) print(l line) {
	elapsed := l.At.Sub(o.last.At)
	l.PublishRate, l.ConsumeRate = rate(o.last.Published, l.Published, elapsed), rate(o.last.Consumed, l.Consumed, elapsed)
	l.P50Ms, l.P99Ms = o.window.Response.Percentile(50), o.window.Response.Percentile(99)
	l.EndToEndP50Ms, l.EndToEndP99Ms = o.window.EndToEnd.Percentile(50), o.window.EndToEnd.Percentile(99)
	o.window.Response.Reset()
	o.window.EndToEnd.Reset()
	o.last = l
	l.At = l.At.UTC().Truncate(time.Microsecond)
	if err := json.NewEncoder(o.Samples).Encode(l); err != nil && o.err == nil {
		o.err = fmt.Errorf("cannot write the sample line: %w", err)
		o.fail()
	}
}

// add adds n to a sum that stays absent until one of its terms is present.
func add(sum **int64, n *int64) {
	if n == nil {
		return
	}
	if *sum == nil {
		*sum = new(int64)
	}
	**sum += *n
}

func rate(before, now *int64, elapsed time.Duration) *float64 {
	if now == nil || elapsed <= 0 {
		return nil
	}
	gained := *now
	if before != nil {
		gained -= *before
	}
	return new(math.Round(float64(gained)/elapsed.Seconds()*10) / 10)
}
