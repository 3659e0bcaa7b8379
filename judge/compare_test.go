package judge_test

import (
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/judge"
)

func TestCompare(t *testing.T) {
	run := func(alter alteration) event.Verdict { return soak(endurancePlan(), alter) }
	lagging := func(ms float64) event.Verdict {
		return run(func(s *script, r *event.ClientReading) { r.P99Ms = new(ms + float64(s.cycle%3)/10) })
	}
	clean, slow, quick := run(nil), run(leakEvery(5)), run(leakEvery(1))
	for _, c := range []struct {
		name                string
		a, b                event.Verdict
		worse, incomparable bool
	}{
		{name: "the same", a: clean, b: clean},
		{name: "the same leak", a: quick, b: quick},
		{name: "a new leak", a: clean, b: slow, worse: true},
		{name: "a faster leak", a: slow, b: quick, worse: true},
		{name: "a slower leak", a: quick, b: slow},
		{name: "a late step", a: clean, b: run(func(s *script, r *event.ClientReading) { *r.Threads += int64(s.cycle / 50) })},
		{name: "latency within the noise", a: lagging(1), b: lagging(1.2)},
		{name: "more latency", a: lagging(1), b: lagging(3), worse: true},
		{name: "a death", a: clean, b: run(func(s *script, r *event.ClientReading) { r.Gone = s.cycle > 9 }), worse: true},
		{name: "an unfinished run", a: clean, b: begin(endurancePlan(), nil).Verdict(), incomparable: true},
	} {
		if got := judge.Compare(c.a, c.b); got.Worse != c.worse || (got.Incomparable != "") != c.incomparable {
			t.Errorf("%s: %+v", c.name, got)
		}
	}
}
