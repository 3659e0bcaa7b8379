package load

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// unanswered is an op's failure to get any reply.
type unanswered struct {
	error
	recovers bool
}

func (u unanswered) Unwrap() error { return u.error }

// Unanswered marks an op that got no reply. It counts as failed but not as
// published, so that published stands still while the server is unreachable.
func Unanswered(err error) error { return unanswered{error: err} }

// Interrupted marks an op that was lost with a connection which the driver
// will replace. It is Unanswered, and it never stops the activity.
func Interrupted(err error) error { return unanswered{error: err, recovers: true} }

// policy is what errors= asks for.
type policy struct {
	stop, warn, count, ignore, retry bool
	tries                            int64
}

func parsePolicy(text string) (policy, error) {
	var p policy
	verbs := map[string]*bool{"stop": &p.stop, "warn": &p.warn, "count": &p.count, "ignore": &p.ignore, "retry": &p.retry}
	for verb := range strings.SplitSeq(text, ",") {
		flag, ok := verbs[strings.TrimSpace(verb)]
		if !ok {
			return p, fmt.Errorf("unknown value %q: use stop, warn, count, ignore or retry", verb)
		}
		*flag = true
	}
	if p.ignore && (p.stop || p.warn || p.count) {
		return p, errors.New("ignore contradicts stop, warn and count: keep one of them")
	}
	return p, nil
}

const (
	// breather keeps a motor from spinning, or dialing in a storm, against a server that is down.
	breather = 40 * time.Millisecond
	// warningsPerSecond keeps a run of errors from flooding the output.
	warningsPerSecond = 100
)

// handle deals with a cycle whose first try failed.
func (s *Slot) handle(ctx context.Context, cycle Cycle, start time.Duration, err error) {
	a := s.activity
	var lost unanswered
	for try := int64(1); err != nil && a.policy.retry && try < a.policy.tries && !a.halted.Load(); try++ {
		if errors.As(err, &lost) {
			Pause(a.running, breather)
		}
		a.Meter.retries.Add(1)
		err = s.action.Do(ctx, cycle.Number)
	}
	if err == nil {
		s.tally.record(succeeded, cycle.Due, start, Clock())
		return
	}
	if ctx.Err() != nil || errors.Is(err, context.Canceled) && a.running.Err() != nil {
		return // we cut the op short ourselves, which says nothing of the server
	}

	answered := !errors.As(err, &lost)
	var result outcome
	if answered {
		result.completed = 1
	}
	if !a.policy.ignore {
		result.failed = 1
	}
	s.tally.record(result, cycle.Due, start, Clock())

	err = fmt.Errorf("cycle %d: %w", cycle.Number, err)
	switch {
	case a.policy.stop && (answered || !lost.recovers):
		a.abort(fmt.Errorf("%w (errors=count would go on)", err))
	case !a.policy.ignore:
		a.note(err)
	}
	if !answered && !a.Params.Has("cycles") {
		Pause(a.running, breather)
	}
}

// note keeps the latest error for the status, and prints it if warnings are asked for.
func (a *Activity) note(err error) {
	a.mu.Lock()
	first := a.lastError == nil
	a.lastError = err
	if second := Clock().Truncate(time.Second); second != a.warnedIn {
		a.warnedIn, a.warnings = second, 0
	}
	a.warnings++
	warn := a.policy.warn && a.warnings <= warningsPerSecond
	a.mu.Unlock()

	if warn {
		a.log.Print(Printable(err.Error()))
	} else if first {
		a.log.Print(Printable(err.Error()), " (further errors are only counted)")
	}
}

// Pause waits for d, and reports false if ctx ended first.
func Pause(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
