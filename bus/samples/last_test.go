package samples

import (
	"os"
	"testing"
	"time"
)

func TestLastDerivesWhatIsMissing(t *testing.T) {
	written := time.Date(2026, 10, 3, 13, 0, 0, 0, time.UTC)
	said := time.Date(2026, 10, 3, 12, 0, 2, 0, time.UTC)
	const first = `{"at":"2026-10-03T12:00:00Z","published":10}` + "\n"
	for name, c := range map[string]struct {
		text string
		at   time.Time
		rate float64
	}{
		"as written":       {first + `{"at":"2026-10-03T12:00:02Z","published":30,"publishRate":7}`, said, 7},
		"no rate":          {first + `{"at":"2026-10-03T12:00:02Z","published":30}` + "\nbye\n", said, 10},
		"a shared second":  {first + `{"at":"2026-10-03T12:00:02Z","published":29}` + "\n" + `{"at":"2026-10-03T12:00:02Z","published":30}`, said, 10},
		"no time":          {sampleText(10, 30), written, 20},
		"a single sample":  {sampleText(30), written, -1},
		"a counter's fall": {sampleText(99, 30), written, -1},
		"CSV":              {csvHeader + "5,1,1,1,1,1,1,10,1,1\n10,1,1,1,1,1,1,20,1,1\n", written, 4},
	} {
		o := newOutput(t)
		o.print(c.text)
		o.must(os.Chtimes(o.path, written, written))
		last, err := Last(o.path, 0)
		o.must(err)
		rate := -1.0
		if last.PublishRate != nil {
			rate = *last.PublishRate
		}
		if *last.Published != 30 || !last.At.Equal(c.at) || rate != c.rate || last.ConsumeRate != nil {
			t.Errorf("%s: %d at %v, %v a second", name, *last.Published, last.At, rate)
		}
	}
}

func TestLastOfNothingAndOfAHugeFile(t *testing.T) {
	o := newOutput(t)
	if last, err := Last(o.path, 0); last != nil || err != nil {
		t.Errorf("a missing file gave %v, %v", last, err)
	}
	o.print("banner\n")
	o.must(os.Truncate(o.path, 2*MaxScan))
	o.print("\n" + sampleText(1, 2))
	if last, err := Last(o.path, 0); err != nil || *last.Published != 2 {
		t.Errorf("got %v, %v", last, err)
	}
}
