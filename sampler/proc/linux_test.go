//go:build linux && !portable

package proc

import (
	"os"
	"testing"
)

func TestParseStat(t *testing.T) {
	const rest = " 7 8 9 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 "
	for stat, want := range map[string]Process{
		"42 (a) S (b)) S" + rest + "1 0 555 1 1\n": {ID: ID{42, 555}, Parent: 7, Session: 9, Name: "a) S (b)"},
		"42 (ended) Z" + rest + "1 0 555 0 0\n":    {ID: ID{42, 555}, Parent: 7, Session: 9, Name: "ended", Zombie: true},
		"42 (threads) Z" + rest + "3 0 555 0 0\n":  {ID: ID{42, 555}, Parent: 7, Session: 9, Name: "threads"},
		"42 (short) S 7": {},
		"":               {},
	} {
		if got, err := parseStat([]byte(stat)); got != want || (err != nil) != (want == Process{}) {
			t.Errorf("%q: %+v, %v", stat, got, err)
		}
	}
}

func TestMetersStayWithinTheDescriptorLimit(t *testing.T) {
	self, err := Find(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	for range maxHeldFiles()/filesPerMeter + 100 {
		meter := NewMeter(self.ID)
		defer meter.Close()
		if usage, err := meter.Read(); err != nil || usage.Descriptors > maxHeldFiles()+50 {
			t.Fatalf("%+v, %v", usage, err)
		}
	}
}
