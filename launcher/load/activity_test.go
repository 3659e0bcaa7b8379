package load_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/loadtest"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// action is a whole client.
type action func(ctx context.Context, cycle int64) error

func (f action) Action(int) load.Action                    { return f }
func (f action) Do(ctx context.Context, cycle int64) error { return f(ctx, cycle) }

func driverOf(c load.Client) load.Driver {
	return load.Driver{Name: "test", Consumes: load.Replies, New: func(*load.Setup) (load.Client, error) { return c, nil }}
}

var idle = action(func(context.Context, int64) error { return nil })

func set(t rapid.TB, a *load.Activity, name string, value any) {
	t.Helper()
	if err := a.Params.Set(param.Values{name: fmt.Sprint(value)}); err != nil {
		t.Error(err)
	}
}

func TestNoCycleIsLostOrRunTwiceAsThePoolChanges(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		from := rapid.SampledFrom([]int64{0, 17, math.MaxInt64 - 3000}).Draw(t, "from")
		runs := make([]atomic.Int32, rapid.IntRange(0, 3000).Draw(t, "cycles"))
		sizes := rapid.SliceOfN(rapid.IntRange(1, 12), 1, 20).Draw(t, "sizes")
		var a *load.Activity
		a, err := loadtest.Prepare(outer, driverOf(action(func(_ context.Context, cycle int64) error {
			runs[cycle-from].Add(1)
			if cycle%37 == 0 {
				set(outer, a, "threads", sizes[cycle/37%int64(len(sizes))])
			}
			return nil
		})), fmt.Sprintf("cycles=%d..+%d", from, len(runs)), fmt.Sprint("stride=", rapid.IntRange(1, 200).Draw(t, "stride")),
			"rate="+rapid.SampledFrom([]string{"unlimited", "1M"}).Draw(t, "rate"), "threads=3")
		if err != nil || a.Start(t.Context()) != nil {
			t.Fatal(err)
		}
		if got := loadtest.Await(outer, a); got.State != load.Finished || got.Published != int64(len(runs)) {
			t.Fatalf("got %+v", got)
		}
		for i := range runs {
			if n := runs[i].Load(); n != 1 {
				t.Fatalf("cycle %d ran %d times", i, n)
			}
		}
	})
}

func TestDesiredAndActualStateAreBothVisible(t *testing.T) {
	entered, release := make(chan struct{}, 2), make(chan struct{})
	a := loadtest.Start(t, driverOf(action(func(_ context.Context, cycle int64) error {
		if cycle < 2 {
			entered <- struct{}{}
			<-release
		}
		return nil
	})), "threads=2", "rate=1000")
	_, _ = <-entered, <-entered
	set(t, a, "threads", 1)
	running := load.SlotStatus{Desired: load.Running, Actual: load.Running}
	if got := a.Status().Slots; !slices.Equal(got, []load.SlotStatus{running, {Desired: load.Stopped, Actual: load.Running}}) {
		t.Errorf("in mid-cycle: %v", got)
	}
	close(release)
	loadtest.Until(t, a, "the motor's stop", func(s load.Status) bool { return s.Slots[1].Actual == load.Stopped })
	set(t, a, "threads", 3)
	if got := a.Status().Slots; !slices.Equal(got, []load.SlotStatus{running, running, running}) {
		t.Errorf("after growing: %v", got)
	}
}

func TestANewRateWakesAWaitingMotor(t *testing.T) {
	a := loadtest.Start(t, driverOf(idle), "rate=0.001", "threads=4", "cycles=100")
	loadtest.Until(t, a, "the first op", func(s load.Status) bool { return s.Published == 1 })
	set(t, a, "cyclerate", "10k")
	if got := loadtest.Await(t, a); got.Published != 100 {
		t.Errorf("got %+v", got)
	}
}

func TestAStallIsNotHidden(t *testing.T) {
	got := loadtest.Run(t, driverOf(action(func(_ context.Context, cycle int64) error {
		if cycle == 0 {
			time.Sleep(400 * time.Millisecond)
		}
		return nil
	})), "rate=1000,50", "cycles=200")
	// Cycle n was due at n ms, and could not start before 400 ms.
	if got.Response.P50Ms < 290 || got.Wait.P50Ms < 290 || got.Service.P50Ms > got.Wait.P50Ms/2 {
		t.Errorf("response %v, wait %v, service %v", got.Response, got.Wait, got.Service)
	}
}

func TestErrorPolicies(t *testing.T) {
	boom := errors.New("boom")
	for _, c := range []struct {
		policy                               string
		err                                  error
		state                                load.State
		published, consumed, failed, retries int64
	}{
		{"stop", boom, load.Failed, 3, 2, 1, 0},
		{"count", boom, load.Finished, 5, 4, 1, 0},
		{"warn", boom, load.Finished, 5, 4, 1, 0},
		{"ignore", boom, load.Finished, 5, 4, 0, 0},
		{"retry maxtries=4", boom, load.Finished, 5, 5, 0, 3},
		{"retry maxtries=3", boom, load.Finished, 5, 4, 1, 2},
		{"retry,stop maxtries=3", boom, load.Failed, 3, 2, 1, 2},
		{"count", load.Unanswered(boom), load.Finished, 4, 4, 1, 0},
		{"stop", load.Unanswered(boom), load.Failed, 2, 2, 1, 0},
		{"stop", load.Interrupted(boom), load.Finished, 4, 4, 1, 0},
	} {
		failures := 0
		got := loadtest.Run(t, driverOf(action(func(_ context.Context, cycle int64) error {
			if cycle == 2 && failures < 3 {
				failures++
				return c.err
			}
			return nil
		})), strings.Fields("cycles=5 errors="+c.policy)...)
		if got.State != c.state || got.Published != c.published || *got.Consumed != c.consumed || got.Failed != c.failed || got.Retries != c.retries {
			t.Errorf("%+v: got %s, %+v, consumed %d", c, got.State, got.Counts, *got.Consumed)
		}
	}
}

// bespoke gives each slot its own three cycles, and a motor that does each twice.
type bespoke struct {
	action
	closed atomic.Bool
}

type countdown struct{ base, left int64 }

func (c *countdown) Next(context.Context) (load.Cycle, bool) {
	c.left--
	return load.Cycle{Number: c.base + c.left, More: c.left > 0}, c.left >= 0
}

func (*bespoke) Input(slot int, _ load.Input) load.Input { return &countdown{100 * int64(slot), 3} }
func (b *bespoke) Motor(int, load.Motor) load.Motor      { return b }
func (*bespoke) Open(context.Context) error              { return nil }
func (b *bespoke) Close()                                { b.closed.Store(true) }

func (*bespoke) Run(ctx context.Context, slot *load.Slot) {
	for cycle, ok := slot.Next(); ok; cycle, ok = slot.Next() {
		slot.Apply(ctx, cycle)
		slot.Apply(ctx, cycle)
	}
}

func TestADriverMaySupplyItsInputAndMotor(t *testing.T) {
	var sum atomic.Int64
	b := &bespoke{}
	b.action = func(_ context.Context, cycle int64) error {
		if sum.Add(cycle); b.closed.Load() {
			return errors.New("a motor outlived its client")
		}
		return nil
	}
	got := loadtest.Run(t, driverOf(b), "threads=2")
	if got.State != load.Finished || got.Published != 12 || sum.Load() != 2*(0+1+2+100+101+102) || !b.closed.Load() {
		t.Errorf("sum %d, %+v", sum.Load(), got)
	}
}

func TestTwoDriversOfOneNameAreRefused(t *testing.T) {
	if _, err := load.NewRegistry(driverOf(idle), driverOf(idle)); err == nil || !strings.Contains(err.Error(), `"test"`) {
		t.Errorf("got %v", err)
	}
}

func TestPrintable(t *testing.T) {
	got := load.Printable("Post \"http://u:p@ss@host/x?key=k\": \x1b[2J\nbad")
	if want := `Post "http://***@host/x?***":  [2J bad`; got != want {
		t.Errorf("got %s", got)
	}
}
