package sampler

import (
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// keptSteps is how many samples a counter's top speed is taken over.
	keptSteps = 16
	// freshSteps is how many samples back a move makes a counter a moving one.
	freshSteps = 3
	// speedMargin allows for a counter that moves unevenly between two samples.
	speedMargin = 1.5
	// maxLatencies bounds what is kept between two readings.
	maxLatencies = 4096
)

var counterNames = [...]string{"published", "consumed"}

// progress follows a load's sample lines. It reads no clock and no file.
type progress struct {
	latest   event.Sample
	count    int64
	counters [len(counterNames)]counter
	// polled is the time of the latest look at the output. The latest sample was
	// printed after printedAfter, which is the time of the look before it was found.
	polled, printedAfter float64
	// timed samples came between the two times, which gives their interval.
	timed              int
	timedFrom, timedTo float64
	// warm says that the latest reading was taken after the warm-up.
	warm     bool
	p50, p99 []float64
}

type counter struct {
	value *int64
	// moved sums the steps, so that it also grows across a reset of the counter.
	moved int64
	steps []int64
	// reported is its value in the latest reading.
	reported *int64
	// expected is set for good once it has been seen to move after the warm-up.
	expected bool
}

// add takes the samples that one look at the output found.
func (p *progress) add(batch []event.Sample, now float64) {
	before := p.polled
	if p.polled = now; len(batch) == 0 {
		return
	}
	first := p.timedFrom == 0
	for _, sample := range batch {
		p.counters[0].add(sample.Published)
		p.counters[1].add(sample.Consumed)
	}
	last := batch[len(batch)-1]
	if first && p.count > 0 {
		// A restarted stage reads the output again: at most the last line is news.
		if batch = batch[len(batch)-1:]; equal(last.Published, p.counters[0].reported) && equal(last.Consumed, p.counters[1].reported) {
			batch = nil
		}
	}
	for _, sample := range batch {
		p.p50, p.p99 = keepLatency(p.p50, sample.P50Ms), keepLatency(p.p99, sample.P99Ms)
	}
	p.count += int64(len(batch))
	p.latest, p.printedAfter = last, before
	p.latest.Published, p.latest.Consumed = p.counters[0].value, p.counters[1].value
	if first {
		p.timedFrom = now
	} else {
		p.timed, p.timedTo = p.timed+len(batch), now
	}
}

func (c *counter) add(value *int64) {
	if value == nil {
		return
	}
	if c.value != nil {
		step := *value - *c.value
		if step < 0 {
			step = *value
		}
		c.moved += step
		if len(c.steps) == keptSteps {
			c.steps = slices.Delete(c.steps, 0, 1)
		}
		c.steps = append(c.steps, step)
	}
	c.value = value
}

// recall folds one of the stage's own readings, which is how a restarted stage
// knows of a counter that has stopped since.
func (p *progress) recall(r *event.ClientReading, phase event.PhaseName, live bool) {
	if !live {
		p.count = max(p.count, r.Samples)
	}
	for i, value := range []*int64{r.Published, r.Consumed} {
		c := &p.counters[i]
		if p.warm && c.reported != nil && value != nil && *value != *c.reported {
			c.expected = true
		}
		c.reported = value
	}
	p.warm = phase == event.PhaseBaseline || phase == event.PhaseCycling
}

func equal(a, b *int64) bool { return a == b || a != nil && b != nil && *a == *b }

// goal is how far each counter must have moved, in all, to prove new work. It is
// 0 for a counter that is not expected to move.
type goal [len(counterNames)]int64

// goalAfter sets the goal for work after a cut. A counter must move by more
// than it could have between the latest sample and the cut: the next sample
// shows that part too, and it proves nothing.
func (p *progress) goalAfter(cut float64) goal {
	var g goal
	for i := range p.counters {
		c := &p.counters[i]
		fresh := c.steps[max(0, len(c.steps)-freshSteps):]
		if c.expected = c.expected || len(fresh) > 0 && slices.Max(fresh) > 0; !c.expected {
			continue
		}
		g[i] = c.moved + 1
		if unseen := cut - p.printedAfter; unseen > 0 && len(c.steps) > 0 {
			share := min(unseen/p.interval(), keptSteps)
			g[i] += 1 + int64(speedMargin*share*float64(slices.Max(c.steps)))
		}
	}
	return g
}

// interval is the mean time between two samples.
func (p *progress) interval() float64 {
	if p.timed == 0 || p.timedTo <= p.timedFrom {
		return 1
	}
	return (p.timedTo - p.timedFrom) / float64(p.timed)
}

// short names the counters that have not reached the goal.
func (p *progress) short(g goal) []string {
	var names []string
	for i, name := range counterNames {
		if p.counters[i].moved < g[i] {
			names = append(names, name)
		}
	}
	return names
}

// ease lowers a goal once a sample from after the cut is in: any move beyond
// that sample is new work.
func (p *progress) ease(g goal) goal {
	for i := range g {
		g[i] = min(g[i], p.counters[i].moved+1)
	}
	return g
}

func keepLatency(kept []float64, value *float64) []float64 {
	if value == nil {
		return kept
	}
	if len(kept) == maxLatencies {
		kept = slices.Delete(kept, 0, maxLatencies/2)
	}
	return append(kept, *value)
}

// takeLatencies gives the medians over the samples since the last call.
func (p *progress) takeLatencies() (p50, p99 *float64) {
	p50, p99 = median(p.p50), median(p.p99)
	p.p50, p.p99 = p.p50[:0], p.p99[:0]
	return p50, p99
}

func median(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	return new(values[(len(values)-1)/2]/2 + values[len(values)/2]/2)
}
