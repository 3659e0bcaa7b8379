package server_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/server"
	"github.com/soakctl/soakctl/sampler/proc"
)

var streamMB = flag.Int("stream-mb", 400, "the size of the long run's stream")

// mostKB is what the server may hold, whatever the length of the run.
const mostKB = 250 << 10

func TestALongRunIsKeptOnDiskAndReadAgainInBoundedMemory(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := server.Start("long", t.TempDir())
	must(err)
	defer s.Close()
	conn, err := bus.Connect(s.Member, "test")
	must(err)
	defer conn.Close()
	must(conn.CreateStream(t.Context(), "long"))
	self, err := proc.Find(os.Getpid())
	must(err)
	var peakKB int64
	weigh := func() {
		usage, err := self.Usage()
		must(err)
		peakKB = max(peakKB, usage.RSSKB)
	}

	// Each event is as large as a reading of a thousand clients.
	const perMB = 5
	member := conn.Join(bus.NewSeat("long", "", 0), event.Conductor, nil)
	large := &event.Phase{Name: event.PhaseName(strings.Repeat("x", 1<<20/perMB))}
	for range perMB * *streamMB {
		_, err := member.Publish(t.Context(), "", large)
		must(err)
		weigh()
	}
	last, err := member.Publish(t.Context(), "", &event.End{})
	must(err)
	t.Logf("writing took %d MB of memory", peakKB>>10)

	var seen uint64
	must(conn.Follow(t.Context(), "long", func(event.Event) error {
		seen++
		weigh()
		return nil
	}))
	t.Logf("reading it again took %d MB", peakKB>>10)
	if seen != last || peakKB > mostKB {
		t.Errorf("%d of %d events were read, in %d kB", seen, last, peakKB)
	}
}
