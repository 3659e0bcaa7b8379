package broker

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/soakctl/soakctl/launcher/load"
)

func TestLedgerAgreesWithAFullRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		meter := &load.Meter{}
		l := newLedger(meter)
		confirms, arrivals := map[uint64]bool{}, map[uint64]int64{}
		earlier := func(t *rapid.T) uint64 { return rapid.Uint64Range(0, l.issued-1).Draw(t, "n") }
		confirm := func(n uint64) {
			if !confirms[n] {
				confirms[n] = true
				l.confirm(n)
			}
		}
		deliver := func(n uint64) {
			arrivals[n]++
			l.deliver(n)
		}
		l.issue()
		t.Repeat(map[string]func(*rapid.T){
			"send":    func(*rapid.T) { l.issue() },
			"confirm": func(t *rapid.T) { confirm(earlier(t)) },
			"deliver": func(t *rapid.T) { deliver(earlier(t)) },
			"overtake": func(*rapid.T) {
				for range reorder {
					l.issue()
				}
				deliver(l.issue())
			},
		})
		l.close()
		var lost, duplicated int64
		for n := range confirms {
			lost += 1 - min(arrivals[n], 1)
		}
		for _, times := range arrivals {
			duplicated += times - 1
		}
		if meter.Lost.Load() != lost || meter.Duplicated.Load() != duplicated || l.outstanding() != 0 {
			t.Fatalf("lost %d, want %d; duplicated %d, want %d", meter.Lost.Load(), lost, meter.Duplicated.Load(), duplicated)
		}
	})
}

func TestLedgerCountsOnPastItsSize(t *testing.T) {
	for _, lostEvery := range []uint64{1, 1024} {
		meter := &load.Meter{}
		l := newLedger(meter)
		for range 3 * ledgerSize {
			n := l.issue()
			if l.confirm(n); n%lostEvery != 0 {
				l.deliver(n)
			}
		}
		during := meter.Lost.Load()
		l.close()
		if want := int64(3 * ledgerSize / lostEvery); during < want/2 || meter.Lost.Load() != want || meter.Duplicated.Load() != 0 {
			t.Errorf("lost %d in the run and %d at its end, want %d", during, meter.Lost.Load(), want)
		}
	}
}

func TestAnOutageIsNoDialStorm(t *testing.T) {
	for outage, most := range map[time.Duration]int{300 * time.Millisecond: 10, time.Minute: 300} {
		dials := 0
		for spent := time.Duration(0); spent < outage; dials++ {
			spent += backoff(dials)
		}
		if dials > most {
			t.Errorf("%d dials in %s", dials, outage)
		}
	}
}

func TestPatienceGrowsToReachASlowServer(t *testing.T) {
	if near, far, slow := patience(time.Millisecond, 0), patience(200*time.Millisecond, 0), patience(time.Millisecond, 1000); near != minPatience || far <= 400*time.Millisecond || slow != handshakeLimit {
		t.Errorf("got %s, %s and %s", near, far, slow)
	}
}
