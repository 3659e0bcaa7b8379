package param

import (
	"math"
	"testing"
)

// Whatever a parser takes must be a value that the engine can run with.
func FuzzValues(f *testing.F) {
	for _, seed := range []string{"1.5M", "2^10", "1E6", "5..+10", "4x", "auto", "500/s,1.5", "250ms", ".5", `{"a":[1]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := ParseCount(text); err == nil && n < 0 {
			t.Errorf("count %d", n)
		}
		if r, err := ParseRange(text); err == nil && (r.From < 0 || r.To < r.From) {
			t.Errorf("range %v", r)
		}
		if n, err := ParseThreads(text); err == nil && (n < 1 || n > MaxThreads) {
			t.Errorf("threads %d", n)
		}
		if r, err := ParseRate(text); err == nil && text != "unlimited" && (r.PerSecond <= 0 || r.Burst < 1 || math.IsNaN(r.PerSecond*r.Burst)) {
			t.Errorf("rate %v", r)
		}
		if d, err := ParseDuration(text); err == nil && d < 0 {
			t.Errorf("duration %v", d)
		}
		if values, err := ParseJSON(text); err == nil && values == nil {
			t.Error("no map and no error")
		}
	})
}
