package live

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/soakctl/soakctl/bus/event"
)

// fastRun plays ten cycles a second, and then the last client dies.
func fastRun(add func(event.Event), clients, cycles int) {
	plan := &event.Plan{Schedule: event.Schedule{Cycles: cycles, Fast: true}}
	reading := &event.Reading{Phase: event.PhaseBaseline}
	for i := range clients {
		name := fmt.Sprint("client", i)
		plan.Clients = append(plan.Clients, event.Client{Name: name})
		reading.Clients = append(reading.Clients, event.ClientReading{Client: name, Usage: event.Usage{Descriptors: new(int64(10))}, Published: new(int64(1e9))})
	}
	add(event.Event{Data: plan})
	add(event.Event{Data: reading})
	add(event.Event{Data: &event.Phase{Name: event.PhaseCycling}})
	for cycle := 1; cycle <= cycles; cycle++ {
		now := float64(cycle) / 10
		add(event.Event{Elapsed: now, Data: &event.Close{Cycle: cycle}})
		settled := &event.ClientReading{Usage: event.Usage{Descriptors: new(int64(10 + cycle))}}
		add(event.Event{Elapsed: now, Data: &event.Recovery{Client: "client0", Settled: settled}})
	}
	add(event.Event{Data: &event.Notice{Message: "a \x1b[2Jnotice"}})
	add(event.Event{Data: &event.Problem{Message: "the cause"}})
	add(event.Event{Data: &event.Exited{Client: fmt.Sprint("client", clients-1), Code: new(3)}})
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestAPipeGetsAFewPlainLines(t *testing.T) {
	out, in := io.Pipe()
	v := New(in)
	go func() {
		fastRun(v.Add, 2, 240)
		v.Close()
		<-v.closed
		_ = in.Close()
	}()
	data, _ := io.ReadAll(out)
	text := string(data)
	wantAll(t, text, "cycle 1/240", "cycle 240/240", "client0: memory -, fds 60 (+50)", `[0:00:24] a \x1b[2Jnotice`, "client1 exited with status 3")
	if strings.Count(text, "\n") > 30 || strings.ContainsAny(text, "\x1b\r") || strings.Contains(text, "the cause") {
		t.Errorf("not a few plain lines:\n%q", text)
	}
}

func TestAStuckOutputHoldsNobodyUp(t *testing.T) {
	out, in := io.Pipe()
	defer out.Close()
	v := New(in)
	v.Add(event.Event{Data: &event.Notice{Message: "first"}})
	// One byte is taken, and the writer waits for good with the rest.
	if _, err := out.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	for range 3 * maxNews {
		v.Add(event.Event{Data: &event.Notice{Message: "more"}})
	}
	v.Close()
	if len(v.state.news) != maxNews || v.state.dropped != 2*maxNews {
		t.Errorf("%d lines wait and %d were dropped", len(v.state.news), v.state.dropped)
	}
}

func TestAFrameFitsItsWindowAndShowsTrouble(t *testing.T) {
	var s state
	fastRun(s.add, 100, 240)
	for _, size := range [][2]int{{120, 200}, {80, 24}, {40, 8}, {10, 2}, {1, 1}} {
		rows := frameRows(&s, size[0], size[1])
		if len(rows) > size[1] {
			t.Errorf("%d rows in %v", len(rows), size)
		}
		for _, row := range rows {
			if utf8.RuneCountInString(row) > size[0] {
				t.Errorf("%q in %v", row, size)
			}
		}
		if size[0] >= 40 {
			wantAll(t, strings.Join(rows, "\n"), "cycle 240/240", "client99", "process gone")
		}
	}
}

func TestTheScreenKeepsNewsAboveAndItsClockTicking(t *testing.T) {
	var s state
	fastRun(s.add, 2, 10)
	sc := &screen{size: func() (int, int) { return 80, 24 }}
	// The machine's own pace must not move the clock.
	stopped := func(after time.Duration) string {
		s.heard = time.Now().Add(-after)
		return sc.render(&s, false)
	}
	news, frame, _ := strings.Cut(stopped(0), wrapOff)
	wantAll(t, news, "notice\r\n")
	wantAll(t, frame, "20 (+10)", wrapOn+"\r"+strings.Repeat("\x1b[A", 3))
	later := stopped(time.Hour)
	if !strings.Contains(later, "[1:00:") || strings.Contains(later, "notice") {
		t.Errorf("an hour later: %q", later)
	}
	if last := sc.render(&s, true); last != "\r"+eraseBelow {
		t.Errorf("the last frame is %q", last)
	}
}
