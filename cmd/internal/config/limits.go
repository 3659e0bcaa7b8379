package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

func (s Settings) limits() (event.Limits, error) {
	a := s.Allowances
	limits := event.Limits{
		Descriptors: a.Descriptors, Threads: a.Threads, Processes: a.Processes,
		MemoryFactor: a.MemoryFactor, LatencyFactor: a.LatencyFactor, ErrorRate: s.ErrorRate,
		StallSeconds: s.StallSeconds, BlackholeSeconds: s.BlackholeSeconds, Strict: s.Strict,
	}
	for _, kind := range s.Instrument {
		limits.Instrument = append(limits.Instrument, event.Kind(kind))
	}
	for i, k := range s.KnownUpstream {
		if k.Client == "" || k.Kind == "" {
			return limits, fmt.Errorf("knownUpstream[%d] needs a client and a kind", i)
		}
		known := event.KnownUpstream{Client: k.Client, Kind: k.Kind, Why: k.Why, Factor: 1, PerRecovery: k.PerRecovery, Plus: k.Plus}
		if k.Factor != nil {
			known.Factor = *k.Factor
		}
		limits.Known = append(limits.Known, known)
	}
	switch {
	case a.MemoryFactor < 1:
		return limits, fmt.Errorf("allowances.memoryFactor is a multiple of the baseline, so at least 1 (1.15 allows 15%% more), not %g", a.MemoryFactor)
	case a.LatencyFactor != 0 && a.LatencyFactor < 1:
		return limits, fmt.Errorf("allowances.latencyFactor is a multiple of the baseline, so at least 1, or 0 for none, not %g", a.LatencyFactor)
	case s.ErrorRate > 1:
		return limits, fmt.Errorf("errorRate is a share from 0 to 1 (0.01 is 1%%), not %g", s.ErrorRate)
	case s.StallSeconds == 0 || s.BlackholeSeconds == 0:
		return limits, errors.New("stallSeconds and blackholeSeconds must be more than 0: no client recovers in no time")
	}
	return limits, nil
}

// checkKnown refuses a file's ceiling for a client that exists nowhere, which
// would otherwise be dropped in silence. A run of only some clients cannot tell.
func (r *resolver) checkKnown(plan *event.Plan) error {
	if !r.File.Has("knownUpstream") || r.adHoc() || r.Flags.Has("clients") || r.leg != "" || r.File.Has("nightly") {
		return nil
	}
	var names []string
	for _, client := range plan.Clients {
		names = append(names, client.Name)
	}
	for i, known := range r.KnownUpstream {
		if _, defined := r.Launch[known.Client]; !defined && !slices.Contains(names, known.Client) {
			return fmt.Errorf("knownUpstream[%d] is for %+q, and there is no such client; the nearest is %+q", i, known.Client, nearest(known.Client, names))
		}
	}
	return nil
}

// settingsOf is the reverse of limits, with the parts of the schedule that a verdict depends on.
func settingsOf(plan *event.Plan) Settings {
	l := plan.Limits
	s := Settings{
		Gate: plan.Gate, WarmupSeconds: plan.Schedule.WarmupSeconds, Readings: plan.Schedule.Readings,
		Allowances: Allowances{l.Descriptors, l.Threads, l.Processes, l.MemoryFactor, l.LatencyFactor},
		ErrorRate:  l.ErrorRate, StallSeconds: l.StallSeconds, BlackholeSeconds: l.BlackholeSeconds, Strict: l.Strict,
	}
	for _, kind := range l.Instrument {
		s.Instrument = append(s.Instrument, string(kind))
	}
	for _, k := range l.Known {
		s.KnownUpstream = append(s.KnownUpstream, Known{k.Client, k.Kind, k.Why, &k.Factor, k.PerRecovery, k.Plus})
	}
	return s
}

// Rejudge lays the request's gate and limits over those of a recorded plan.
func (r Request) Rejudge(plan *event.Plan) error {
	s := settingsOf(plan)
	if err := Merge(r.File, r.Flags).decodeOver(&s); err != nil {
		return err
	}
	if (s.Gate == event.Drift) != (plan.Gate == event.Drift) {
		return fmt.Errorf("this run followed the %s gate's schedule, so it has no readings for the %s gate to judge", plan.Gate, s.Gate)
	}
	if s.Gate == event.Drift {
		plan.Schedule.WarmupSeconds, plan.Schedule.Readings = s.WarmupSeconds, s.Readings
	} else if r.Flags.Has("warmupSeconds") || r.Flags.Has("readings") {
		return errors.New("--warmup and --readings apply to a drift run; this run's baseline and final readings were fixed when it ran")
	}
	var err error
	plan.Gate = s.Gate
	plan.Limits, err = s.limits()
	return err
}

// ImportPlan is the plan that another tool's recording is judged under, before Rejudge.
func (r Request) ImportPlan(origin event.Origin) (*event.Plan, error) {
	var request Request
	if origin == event.CMCP {
		var err error
		if request.Flags, err = Set("a CSV", "gate", string(event.Drift)); err != nil {
			return nil, err
		}
	}
	res, err := request.resolver()
	if err != nil {
		return nil, err
	}
	plan := res.base()
	plan.Limits, err = res.limits()
	return plan, err
}
