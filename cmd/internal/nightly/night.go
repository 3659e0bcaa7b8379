package nightly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/statedir"
	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/reporter/phrase"
)

// Options are the choices that are not part of the settings.
type Options struct {
	// Out gets a copy of log.txt.
	Out io.Writer
	// Bus is an existing NATS server for the legs.
	Bus *bus.Access
	// Refusal is a fault in the settings. The night fails with it, and runs nothing.
	Refusal error
}

// runner is a night in progress.
type runner struct {
	config.Night
	Options
	dir    string
	record record
	log    *journal
	sentry *sentry
}

// Run runs tonight's soaks and leaves a marker. An error is one that the
// night's own folder could not record.
func Run(ctx context.Context, settings config.Night, options Options) (Status, error) {
	if err := os.MkdirAll(settings.Dir, 0o755); err != nil {
		return Failed, fmt.Errorf("cannot create the nightly's folder: %w", err)
	}
	// The workspace too, or a nightly with another folder would rebuild under this one.
	held, err := lock(settings.Dir, settings.Workspace)
	if err != nil {
		return Failed, err
	}
	r := &runner{Night: settings, Options: options}
	err = r.open(held)
	if err == nil {
		if err := r.work(ctx); err != nil {
			r.record.abandon(err.Error())
		}
	}
	err = r.conclude(ctx, err)
	r.sentry.dismiss()
	// A notifier may take its time, or start another night.
	held.release()
	if r.record.Status == Failed {
		r.notify(ctx)
	}
	r.log.close()
	return r.record.Status, err
}

// open makes tonight's folder ready, with no marker in it.
func (r *runner) open(held locks) error {
	now := time.Now()
	r.record.Night = Night{Date: now.Format(time.DateOnly), Started: now, Status: Running}
	r.dir, r.log = filepath.Join(r.Dir, r.record.Date), &journal{copy: r.Out}
	for _, leg := range r.Legs {
		r.record.Legs = append(r.record.Legs, Leg{Name: leg.Name, Status: Waiting})
	}
	earlier, err := readNights(r.Dir, false)
	if err != nil {
		return err
	}
	r.record.LastGreen = lastGreen(earlier)
	markUnmarked(earlier)
	aside, err := r.record.claim(r.dir)
	if err != nil {
		return fmt.Errorf("cannot prepare tonight's folder: %w", err)
	}
	if err := cmp.Or(r.record.write(r.dir), r.log.open(filepath.Join(r.dir, logName))); err != nil {
		return err
	}
	if r.sentry, err = postSentry(r, held); err != nil {
		return err
	}
	r.log.say("nightly of %s, started at %s by soakctl %s", r.record.Date, now.Format("15:04:05 MST"), bus.Build())
	r.log.say("workspace %s\nfolder    %s", r.Workspace, r.dir)
	if aside != "" {
		r.log.say("today's earlier evidence is now in %s", aside)
	}
	return nil
}

var errStopped = errors.New("the nightly was stopped")

// work fails only where the legs cannot run. One leg's failure does not hold up the next.
func (r *runner) work(ctx context.Context) error {
	r.noteRevision(ctx)
	if err := r.Refusal; err != nil {
		return err
	}
	r.prune()
	if err := r.rebuild(ctx); err != nil {
		return err
	}
	for i, leg := range r.Legs {
		if ctx.Err() != nil {
			break
		}
		r.log.say("\n== leg %d of %d: %s ==", i+1, len(r.Legs), leg.Name)
		r.record.Legs[i].Status = Running
		if err := r.record.write(r.dir); err != nil {
			return err
		}
		r.record.Legs[i] = r.soak(ctx, leg)
	}
	if ctx.Err() != nil {
		return errStopped
	}
	return nil
}

// rebuild is left out where every leg will be refused, so that the cause shows at once.
func (r *runner) rebuild(ctx context.Context) error {
	usable := false
	for _, leg := range r.Legs {
		plan, err := leg.Request.Plan()
		if err != nil {
			continue
		}
		if err := statedir.Busy(plan.StateDir); err != nil && len(r.Rebuild) > 0 {
			return fmt.Errorf("%w in %s, and a rebuild would disturb it", err, plan.StateDir)
		}
		usable = true
	}
	if !usable || len(r.Rebuild) == 0 {
		r.log.say("no rebuild")
		return nil
	}
	r.log.say("\n== rebuild ==")
	for _, step := range r.Rebuild {
		if err := r.command(ctx, step, strings.Join(step, " ")); ctx.Err() != nil {
			return errStopped
		} else if err != nil {
			return fmt.Errorf("the rebuild failed: %w", err)
		}
	}
	// A step may have pulled.
	r.noteRevision(ctx)
	return nil
}

// conclude writes the marker last, so that whoever sees it finds the rest complete.
func (r *runner) conclude(ctx context.Context, unopened error) error {
	night := &r.record.Night
	night.Ended = time.Now()
	switch err := cmp.Or(unopened, r.log.failure()); {
	case err != nil:
		night.abandon(err.Error())
	case night.Status == Failed || slices.ContainsFunc(night.Legs, func(l Leg) bool { return l.Status != Passed }):
		night.Status = Failed
	default:
		night.Status = Passed
	}
	if unopened != nil {
		return errors.Join(unopened, mark(r.dir, Failed))
	}
	err := r.record.write(r.dir)
	if err != nil {
		night.abandon(err.Error())
	}
	r.summarise(context.WithoutCancel(ctx))
	if err = cmp.Or(err, r.log.failure()); err == nil {
		if err = mark(r.dir, night.Status); err == nil {
			return nil
		}
	}
	night.Status = Failed
	return errors.Join(err, mark(r.dir, Failed))
}

func (r *runner) summarise(ctx context.Context) {
	night := r.record.Night
	r.log.say("\n== summary ==")
	for _, leg := range night.Legs {
		r.log.say("%s", strings.Join(append([]string{leg.Name + ": " + string(leg.Status)}, leg.Reasons...), "\n  "))
	}
	if night.Reason != "" {
		r.log.say("%s", night.Reason)
	}
	if history, err := ReadHistory(r.Dir); err == nil {
		for _, creep := range history.Creeps {
			r.log.say("creeping: %s", creep)
		}
	}
	if night.Status == Failed {
		r.log.say("%s", suspects(ctx, r.Workspace, night))
	}
	r.log.say("\n%s: the night of %s, after %s", night.Status, night.Date, phrase.Duration(night.Ended.Sub(night.Started).Seconds()))
}

// notify also runs for a stopped night. Its own failure changes no result.
func (r *runner) notify(ctx context.Context) {
	if len(r.OnFailure) == 0 {
		return
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		// The signal that would stop it has been used up.
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
	}
	// Its arguments stay out of the log, as any of them may be a secret.
	if err := r.command(ctx, r.OnFailure, r.OnFailure[0]); err != nil {
		r.log.say("onFailure failed: %v", err)
	}
}
