// Package scenario runs a script of commands over activities, and prints their
// counts as sample lines (event.Sample). It reads and writes no events.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/control"
)

// ErrFailed is wrapped by the error of an activity that started and then failed.
var ErrFailed = errors.New("activity failed")

// Scenario is a checked script. Its activities live and end within Run.
type Scenario struct {
	steps      []step
	activities []*load.Activity
	stderr     io.Writer
	soaked     bool

	mu      sync.Mutex
	started []*load.Activity
	current map[string]*load.Activity // the last one started under each alias
}

// Options say where a scenario runs and what it prints.
type Options struct {
	StateDir string
	// Samples gets the sample lines.
	Samples io.Writer
	// Terminal says that standard error is one, and gets progress and a summary.
	Terminal bool
}

// Run does the script, then waits for the activities that are still running.
// When ctx ends, or an activity fails, it stops them all. The end of ctx is no error.
func (s *Scenario) Run(ctx context.Context, o Options) error {
	servers, err := s.claim(o.StateDir)
	if err != nil {
		return err
	}
	defer release(servers)
	for alias, server := range servers {
		server.Serve(func(r control.Request) (load.Status, error) { return s.answer(alias, r) })
	}
	if s.soaked {
		settleRuntime(s.activities)
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out := newOutput(s, o, cancel)
	err = s.play(ctx, cancel, out)
	for _, a := range s.running() {
		if err == nil {
			await(ctx, a)
		}
	}
	for _, a := range s.running() {
		a.Stop()
	}
	for _, a := range s.running() {
		<-a.Done()
		if failure := a.Err(); failure != nil && err == nil {
			err = fmt.Errorf("%w: %w", ErrFailed, failure)
		}
	}
	return errors.Join(err, out.finish())
}

func (s *Scenario) play(ctx context.Context, fail func(), out *output) error {
	for _, st := range s.steps {
		if ctx.Err() != nil {
			break
		}
		switch st.Verb {
		case Run, Start:
			if err := s.start(ctx, st.activity, fail); err != nil {
				if ctx.Err() != nil {
					return nil
				}
				return err
			}
			out.begin()
			if st.Verb == Run {
				await(ctx, st.activity)
			}
		case Wait:
			load.Pause(ctx, st.Pause)
		case control.Status:
			for _, a := range s.running() {
				if st.activity == nil || st.activity == a {
					fmt.Fprint(s.stderr, Describe(a.Status()))
				}
			}
		default:
			if err := obey(ctx, st.activity, control.Request{Verb: st.Verb, Changes: st.Values}); err != nil {
				return err
			}
		}
		// The watcher in start may not have seen the failure yet, and the next command must not run.
		if st.activity != nil && st.activity.Err() != nil {
			fail()
		}
	}
	return nil
}

func (s *Scenario) start(ctx context.Context, a *load.Activity, fail func()) error {
	if err := a.Start(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	s.started, s.current[a.Alias()] = append(s.started, a), a
	s.mu.Unlock()
	go func() {
		if <-a.Done(); a.Err() != nil {
			fail()
		}
	}()
	return nil
}

// running lists the activities that have started, ended ones too.
func (s *Scenario) running() []*load.Activity {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.started)
}

// answer serves a request from another process.
func (s *Scenario) answer(alias string, r control.Request) (load.Status, error) {
	s.mu.Lock()
	a := s.current[alias]
	s.mu.Unlock()
	if a == nil {
		if r.Verb == control.Status {
			first := slices.IndexFunc(s.activities, func(a *load.Activity) bool { return a.Alias() == alias })
			return s.activities[first].Status(), nil
		}
		return load.Status{}, fmt.Errorf("%s has not started yet: try again when its status is running", alias)
	}
	err := obey(context.Background(), a, r)
	return a.Status(), err
}

func obey(ctx context.Context, a *load.Activity, r control.Request) error {
	switch r.Verb {
	case control.Status:
	case control.Set:
		return a.Params.Set(r.Changes)
	case control.Stop:
		a.Stop()
		<-a.Done()
	case control.Await:
		await(ctx, a)
	default:
		return fmt.Errorf("unknown command %q", r.Verb)
	}
	return nil
}

func await(ctx context.Context, a *load.Activity) {
	select {
	case <-a.Done():
	case <-ctx.Done():
	}
}
