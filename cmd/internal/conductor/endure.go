package conductor

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// jitter is the share by which the gap between faults varies either way. A
	// fixed period can lock onto a client's own timer.
	jitter = 0.1
	// fastJitter is the longest that a fast run holds a fault back, for the same reason.
	fastJitter = 20 * time.Millisecond
	// missPause keeps a fast run from spending its cycles while no client is connected.
	missPause = time.Second
)

// endure is the schedule of the endurance and allowances gates.
func (w *walker) endure(ctx context.Context) error {
	schedule := w.plan.Schedule
	if err := w.rest(ctx, event.PhaseWarmup, schedule.WarmupSeconds, event.AskSettled); err != nil {
		return err
	}
	if err := w.measure(ctx, event.PhaseBaseline); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(uint64(w.plan.Faults.Seed), 0))
	for {
		if err := w.cycles(ctx, random); err != nil {
			return err
		}
		if err := w.rest(ctx, event.PhaseCooldown, schedule.CooldownSeconds, event.AskClear); err != nil {
			return err
		}
		if err := w.measure(ctx, event.PhaseFinal); err != nil {
			return err
		}
		if w.cyclesOver() {
			return nil
		}
		// The cycles were cut short. That stands only if the cool-down saved nobody.
		if doomed, err := w.ask(ctx, event.AskDoomed); doomed || err != nil {
			return err
		}
	}
}

func (w *walker) cyclesOver() bool { return w.cycle >= w.plan.Schedule.Cycles || w.clients.allGone() }

// cycles runs the remaining cycles, or in a fast run those until every client is doomed.
func (w *walker) cycles(ctx context.Context, random *rand.Rand) error {
	if err := w.enter(ctx, event.PhaseCycling, true); err != nil {
		return err
	}
	for doomed := false; !doomed && !w.cyclesOver(); {
		err := w.fault(ctx)
		if err == nil {
			doomed, err = w.pace(ctx, random)
		}
		if err != nil {
			return err
		}
	}
	// A slow recovery from the last fault is not a failed one.
	return w.recoveries(ctx)
}

// fault fires the next cycle's fault, if the plan has any.
func (w *walker) fault(ctx context.Context) error {
	if err := w.regroup(ctx); err != nil {
		return err
	}
	// A reading that is under way must not see the cut.
	if err := w.until(ctx, time.Now().Add(time.Second), func() bool { return !w.debts.owedBy(event.Sampler) }); err != nil {
		return err
	}
	w.cycle++
	faults := w.plan.Faults
	if len(faults.Kinds) == 0 {
		return nil
	}
	w.faulting = true
	defer func() { w.faulting = false }()
	fault := &event.Fault{Cycle: w.cycle, Kind: faults.Kinds[(w.cycle-1)%len(faults.Kinds)]}
	limit := 2*answerLimit + 2*event.Duration(faults.Seconds)
	if fault.Kind == event.FaultCommand {
		limit += event.Duration(faults.CommandSeconds)
	}
	return w.call(ctx, fault, event.Faulter, limit)
}

// pace waits until the next fault is due. In a fast run it also says whether more faults are pointless.
func (w *walker) pace(ctx context.Context, random *rand.Rand) (doomed bool, err error) {
	schedule := w.plan.Schedule
	if !schedule.Fast || len(w.plan.Faults.Kinds) == 0 {
		return false, w.sleep(ctx, event.Duration(schedule.CycleSeconds*(1+jitter*(2*random.Float64()-1))))
	}
	if err := w.recoveries(ctx); err != nil {
		return false, err
	}
	if doomed, err := w.ask(ctx, event.AskDoomed); doomed || err != nil {
		return doomed, err
	}
	pause := time.Duration(random.Int64N(int64(fastJitter)))
	if w.clients.lastHit != w.cycle {
		pause += missPause
	}
	return false, w.sleep(ctx, pause)
}

// recoveries waits until each client that was hit is back, overdue or dead. The
// sampler says which, so the deadline matters only if the sampler fails to.
func (w *walker) recoveries(ctx context.Context) error {
	var longest float64
	for _, kind := range w.plan.Faults.Kinds {
		longest = max(longest, w.plan.Limits.RecoverySeconds(kind))
	}
	return w.until(ctx, time.Now().Add(event.Duration(longest)+2*answerLimit), w.clients.allBack)
}
