package judge_test

import (
	"slices"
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
	dead := run(func(s *script, r *event.ClientReading) { r.Gone = s.cycle > 9 })
	untested := begin(endurancePlan(), nil)
	untested.baseline()
	untested.cut(event.Hit{})
	untested.finish()
	withoutTrends := func(alter alteration) event.Verdict {
		plan := endurancePlan()
		plan.Gate = event.Allowances
		return soak(plan, alter)
	}
	unreadable := run(func(_ *script, r *event.ClientReading) { r.Descriptors = nil })
	joined := func(v event.Verdict) event.Verdict {
		v.Clients = append(slices.Clone(v.Clients), event.ClientVerdict{Client: "newcomer"})
		return v
	}
	failing := joined(clean)
	failing.Findings = []event.Finding{{Client: "newcomer", Kind: event.Threads, Status: event.StatusFailed}}
	churned := func(kbPerSecond float64) event.Verdict {
		plan := driftPlan()
		plan.Clients[0].Activity["churn"] = "15"
		return steady(plan, func(now float64, t tree) { *t.child.RSSKB += int64(kbPerSecond * churn(now, t)) }).decide()
	}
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
		{name: "a death", a: clean, b: dead, worse: true},
		{name: "two deaths", a: dead, b: dead, incomparable: true},
		{name: "the same leak under churn", a: churned(600), b: churned(620)},
		{name: "a faster leak under churn", a: churned(600), b: churned(1800), worse: true},
		{name: "two untested runs", a: untested.Verdict(), b: untested.Verdict(), incomparable: true},
		{name: "two unreadable runs", a: unreadable, b: unreadable, incomparable: true},
		{name: "a faster leak, judged without trends", a: withoutTrends(leakEvery(3)), b: withoutTrends(leakEvery(1)), incomparable: true},
		{name: "a new client", a: clean, b: joined(clean)},
		{name: "a new client that fails", a: clean, b: failing, incomparable: true},
		{name: "an unfinished run", a: clean, b: begin(endurancePlan(), nil).Verdict(), incomparable: true},
	} {
		if got := judge.Compare(c.a, c.b); got.Worse != c.worse || (got.Incomparable != "") != c.incomparable {
			t.Errorf("%s: %+v", c.name, got)
		}
	}
}
