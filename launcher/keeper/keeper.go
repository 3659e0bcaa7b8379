package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/soakctl/soakctl/bus/borrow"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/launcher/journal"
	"github.com/soakctl/soakctl/launcher/tree"
	"github.com/soakctl/soakctl/sampler/proc"
)

const (
	// calmTick is the pace of the keeper's rounds, and floodTick that while an output file grows fast.
	calmTick, floodTick = 100 * time.Millisecond, 10 * time.Millisecond
	// filesPerTick bounds a round's cost, however many loads there are.
	filesPerTick = 100
	floodBytes   = 256 << 10
	ownerTick    = 250 * time.Millisecond
)

// load is one client in the keeper's care.
type load struct {
	Order
	root    tree.Root
	family  *tree.Family
	output  output
	trimmed bool
	// floodUntil is how long the output is looked at in every round.
	floodUntil time.Time
	// breach is set once the guard has killed it.
	breach breach
}

type keeper struct {
	limits  Limits
	self    proc.ID
	journal *os.File
	loads   []*load
	// running is by the pid of the first process, until that is reaped.
	running map[int]*load
	guard   guard
	built   atomic.Bool
	// turn is the next load whose output is looked at.
	turn int
}

// Main is the keeper's main function. It gives the exit status.
func Main() int {
	// The keeper does one thing at a time, and more processors only add threads.
	runtime.GOMAXPROCS(1)
	takeName()
	closeInherited()
	// Caught rather than ignored, because the loads would inherit their being ignored.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	ctx, dismiss := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer dismiss()
	ctx, halt := context.WithCancel(ctx)
	defer halt()

	var orders Orders
	if json.NewDecoder(os.Stdin).Decode(&orders) != nil {
		return 2
	}
	self, err := proc.Find(os.Getpid())
	if err != nil {
		return 2
	}
	k := &keeper{
		limits: orders.Limits, self: self.ID, journal: os.NewFile(journalFD, "journal"),
		running: map[int]*load{}, guard: guard{limits: orders.Limits},
	}
	// Without an address the faulter borrows directly, and names the remedy if it may not.
	address, _ := borrow.Serve(ctx, k.isAncestorOf)
	if k.record(journal.Entry{Keeper: &journal.Keeper{ID: k.self, Boot: journal.Boot(), Owner: orders.Owner, Address: address}}) != nil {
		return 2
	}
	go func() {
		// Builds end with their owner in any case, or their loads would start with nobody waiting.
		free := func() bool { return orders.Outlive && k.built.Load() }
		for !free() && orders.Owner.Alive() {
			time.Sleep(ownerTick)
		}
		if !free() {
			halt()
		}
	}()
	if failure := k.launch(ctx, orders.Loads); failure != nil {
		_ = k.record(journal.Entry{Failed: failure})
		halt()
	}
	k.serve(ctx)
	if ctx.Err() != nil {
		for _, l := range k.loads {
			if !l.root.ID.Alive() {
				RemovePIDFile(l.PIDFile, l.root.ID.PID)
			}
		}
	}
	return 0
}

// closeInherited drops the descriptors that leaked from the starter's own
// parent, such as a CI job's pipe, which would otherwise never reach its end.
func closeInherited() {
	syscall.CloseOnExec(journalFD)
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > journalFD && err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}

func (k *keeper) record(e journal.Entry) error { return journal.Write(k.journal, e) }

func (k *keeper) isAncestorOf(pid int) bool {
	for p, err := proc.Find(pid); err == nil; p, err = proc.Find(p.Parent) {
		if p.Parent == k.self.PID {
			return true
		}
	}
	return false
}

// serve looks after the loads until none of their processes is left. Once ctx
// ends it stops them, and stays on guard while they wind up.
func (k *keeper) serve(ctx context.Context) {
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	stopped := make(chan struct{})
	context.AfterFunc(ctx, func() {
		defer close(stopped)
		var forest tree.Forest
		forest.Add(k.roots()...)
		_ = forest.Stop(context.Background(), tree.Grace)
	})
	for round := time.NewTimer(0); k.reap(); {
		select {
		case <-children:
		case <-round.C:
			round.Reset(k.round())
		case <-stopped:
			k.finish()
			return
		}
	}
	// Where orphans do not become the keeper's children, the stop may have more to do.
	if ctx.Err() != nil {
		<-stopped
	}
}

// finish kills whatever outran the stop. Having no child is the proof that nothing did.
func (k *keeper) finish() {
	var forest tree.Forest
	everything := forest.Add(k.roots()...)
	for deadline := time.Now().Add(time.Second); k.reap() && time.Now().Before(deadline); {
		_ = forest.Kill(everything)
	}
}

// roots has the keeper too, as the parent of every orphan.
func (k *keeper) roots() []tree.Root {
	roots := []tree.Root{{ID: k.self}}
	for _, l := range k.loads {
		roots = append(roots, l.root)
	}
	return roots
}

// reap records the ends of loads, and reports whether any child is left.
func (k *keeper) reap() bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil || pid == 0:
			return err == nil
		case k.running[pid] != nil:
			l := k.running[pid]
			delete(k.running, pid)
			k.bound(l)
			// On a full disk the launcher still sees that the process is gone.
			_ = k.record(journal.Entry{Exited: l.exited(status)})
		}
	}
}

func (l *load) exited(status syscall.WaitStatus) *event.Exited {
	exit := &event.Exited{Client: l.Client, Guard: l.breach.reason, Exhausted: l.breach.kind}
	if status.Signaled() {
		exit.Signal = unix.SignalName(status.Signal())
		if exit.Signal == "" {
			exit.Signal = status.Signal().String()
		}
	} else {
		exit.Code = new(status.ExitStatus())
	}
	return exit
}

// round enforces the limits, and says when to do so again.
func (k *keeper) round() time.Duration {
	k.guard.check(k.loads)
	now, pause := time.Now(), calmTick
	for i, l := range k.loads {
		due := (i-k.turn+len(k.loads))%len(k.loads) < filesPerTick
		if flooding := now.Before(l.floodUntil); due || flooding {
			k.bound(l)
		}
		if now.Before(l.floodUntil) {
			pause = floodTick
		}
	}
	k.turn = (k.turn + filesPerTick) % max(len(k.loads), 1)
	return pause
}

func (k *keeper) bound(l *load) {
	if l.output.measure() > floodBytes {
		l.floodUntil = time.Now().Add(time.Second)
	}
	if l.output.size-l.output.offset > k.limits.OutputBytes && l.output.trim(k.limits.OutputBytes) == nil && !l.trimmed {
		l.trimmed = k.record(journal.Entry{Trimmed: l.Client}) == nil
	}
}
