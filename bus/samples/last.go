package samples

import (
	"cmp"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

// nominalInterval is how often a load is asked to print a sample.
const nominalInterval = time.Second

// rateSamples is how many samples a missing rate is derived over. It spans more
// than a second even of a fast load, whose times may be whole seconds.
const rateSamples = 16

// Last returns the latest sample after offset, or nil if there is none. A
// missing time is the file's last write. A missing rate comes from the samples
// before it, which are taken to be a second apart if they have no times.
func Last(path string, offset int64) (*event.Sample, error) {
	follower := Follow(path, offset)
	defer follower.Close()
	samples, err := follower.next(rateSamples)
	if len(samples) == 0 {
		return nil, err
	}
	last := samples[len(samples)-1]
	if earlier, interval := reference(samples); interval > 0 {
		last.PublishRate = cmp.Or(last.PublishRate, rate(earlier.Published, last.Published, interval))
		last.ConsumeRate = cmp.Or(last.ConsumeRate, rate(earlier.Consumed, last.Consumed, interval))
	}
	if last.At.IsZero() && follower.seen != nil {
		last.At = follower.seen.ModTime()
	}
	return &last, err
}

// reference finds the newest sample that is older than the last, and by how much.
func reference(samples []event.Sample) (event.Sample, time.Duration) {
	last := samples[len(samples)-1]
	for i := len(samples) - 2; i >= 0; i-- {
		earlier := samples[i]
		if earlier.At.IsZero() || last.At.IsZero() {
			return earlier, time.Duration(len(samples)-1-i) * nominalInterval
		}
		if earlier.At.Before(last.At) {
			return earlier, last.At.Sub(earlier.At)
		}
	}
	return event.Sample{}, 0
}

func rate(before, after *int64, interval time.Duration) *float64 {
	if before == nil || after == nil || *after < *before {
		return nil
	}
	return new(float64(*after-*before) / interval.Seconds())
}
