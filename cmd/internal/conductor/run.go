// Package conductor runs a soak: it opens the bus, supervises the stages, walks
// the phases and writes the event log.
//
// It writes plan, phase, restart, lost, abort, end and every command. It reads
// the answers, and recovery, overdue and exited to know when to move on.
package conductor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/eventlog"
	"github.com/soakctl/soakctl/bus/statedir"
	"github.com/soakctl/soakctl/launcher"
)

// ErrStopped is the error of a run whose context ended.
var ErrStopped = errors.New("stopped before the end")

// windUp bounds each step of ending a run. It is over the ten seconds that a load has to heed TERM.
const windUp = 30 * time.Second

// Options are the choices that are not part of the plan.
type Options struct {
	// Bus is an existing NATS server. Without one, the run embeds its own.
	Bus *bus.Access
	// Watch sees every event once it is in the log. It must not block.
	Watch func(event.Event)
}

// Run carries out the plan and gives its verdict. With an error, there is no
// verdict. Either way, nothing that the run started and does not keep is left running.
func Run(ctx context.Context, plan *event.Plan, options Options) (*event.Verdict, error) {
	verdict, err := run(ctx, plan, options)
	return verdict, redacted(err, secretsOf(plan, options.Bus))
}

func run(ctx context.Context, plan *event.Plan, options Options) (verdict *event.Verdict, err error) {
	stages := []event.Stage{event.Judge, event.Reporter}
	for _, host := range plan.Hosts() {
		if host == "" {
			stages = append(stages, hostStages...)
		} else if options.Bus == nil {
			return nil, fmt.Errorf("a client is placed on the agent %s, and agents meet on an outside bus: give --bus URL", host)
		}
	}
	programs, err := FindPrograms(ctx, stages...)
	if err != nil {
		return nil, err
	}
	lock, err := statedir.TakeLock(plan.StateDir)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	if err := checkWritable(plan.Files); err != nil {
		return nil, err
	}

	id := plan.Stamp + "-" + strings.ToLower(rand.Text()[:6])
	venue, err := openVenue(ctx, id, plan, options.Bus)
	if err != nil {
		return nil, err
	}
	defer venue.close()
	log, err := eventlog.Create(plan.Files.Log)
	if err != nil {
		return nil, err
	}
	defer func() {
		if closing := log.Close(); closing != nil && err == nil {
			verdict, err = nil, closing
		}
	}()

	// What follows outlives ctx, so that a stopped run still ends in good order.
	background, finish := context.WithCancel(context.WithoutCancel(ctx))
	defer finish()
	seat := bus.NewSeat(id, "", 0)
	w := newWalker(plan, venue.conn.Join(seat, event.Conductor, secretsOf(plan, options.Bus)))
	go w.record(background, log, options.Watch)
	go w.pause.run(background)
	if _, err := w.member.Publish(ctx, "", plan.Public()); err != nil {
		return nil, venue.explain(err)
	}
	if err := venue.announce(); err != nil {
		return nil, err
	}
	w.crew = startCrew(background, programs, bus.Handoff{Seat: seat, Owner: os.Getpid(), Plan: plan}, w.member, w.fail)
	defer func() {
		w.crew.dismiss()
		if left := release(plan, id); left != nil {
			verdict, err = nil, errors.Join(err, left)
		}
	}()

	if err = w.invite(ctx, background, venue.conn); err == nil {
		verdict, err = w.walk(ctx)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = ErrStopped
		}
		err = venue.explain(err)
		w.abort(background, err)
		return nil, err
	}
	if err := w.end(background, verdict.Outcome); err != nil {
		return nil, venue.explain(err)
	}
	return verdict, nil
}

// release stops the run's loads without the bus, in case the launcher could not.
func release(plan *event.Plan, run string) error {
	ctx, cancel := context.WithTimeout(context.Background(), windUp)
	defer cancel()
	return launcher.Release(ctx, plan, run)
}

// checkWritable finds out now what would otherwise lose the reports at the end.
func checkWritable(files event.Files) error {
	for _, path := range []string{files.Log, files.Markdown, files.CSV, files.JUnit} {
		if path == "" {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return fmt.Errorf("cannot write %s: it is a folder", path)
		}
		dir := filepath.Dir(path)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return fmt.Errorf("cannot create the folder %s: %w", dir, errors.Unwrap(err))
		}
		probe, err := os.CreateTemp(dir, ".soak-probe")
		if err != nil {
			return fmt.Errorf("cannot write in the folder %s: %w", dir, errors.Unwrap(err))
		}
		// A full disk still has room for an empty file.
		_, err = probe.Write(make([]byte, 4096))
		_, _ = probe.Close(), os.Remove(probe.Name())
		if err != nil {
			return fmt.Errorf("cannot write in the folder %s: %w", dir, errors.Unwrap(err))
		}
	}
	return nil
}

func secretsOf(plan *event.Plan, outside *bus.Access) []string {
	if outside == nil {
		return plan.Secrets()
	}
	return append(plan.Secrets(), outside.Secrets()...)
}

// redacted hides the secrets in an error's text.
func redacted(err error, secrets []string) error {
	return event.NewRedactor(secrets).RedactError(err)
}
