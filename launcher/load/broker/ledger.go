package broker

import (
	"sync"

	"github.com/soakctl/soakctl/launcher/load"
)

const (
	// ledgerSize is how many of the latest messages are remembered.
	ledgerSize = 1 << 18
	// reorder is how many later messages may overtake one before it counts as lost.
	reorder = 1 << 10
)

// What is known of a message.
const (
	confirmed byte = 1 << iota
	delivered
	writtenOff
)

// ledger counts the messages that the broker confirmed and never delivered, or
// delivered twice, in fixed memory. One that was never confirmed may or may not
// arrive, and is not lost. One that arrives after all is taken off the count.
type ledger struct {
	meter *load.Meter

	mu      sync.Mutex
	marks   []byte
	issued  uint64
	settled uint64 // messages before this one have had their time to arrive
	awaited int    // confirmed, and neither delivered nor written off
}

func newLedger(meter *load.Meter) *ledger {
	l := &ledger{meter: meter, marks: make([]byte, ledgerSize)}
	clear(l.marks) // makes its pages resident now, so that they do not look like growth later
	return l
}

// issue numbers a new message.
func (l *ledger) issue() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.issued >= ledgerSize {
		l.settle(l.issued - ledgerSize + 1)
	}
	l.marks[l.issued%ledgerSize] = 0
	l.issued++
	return l.issued - 1
}

// mark returns what is known of message n, or nil if it is not remembered.
func (l *ledger) mark(n uint64) *byte {
	if n >= l.issued || l.issued-n > ledgerSize {
		return nil
	}
	return &l.marks[n%ledgerSize]
}

func (l *ledger) confirm(n uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	mark := l.mark(n)
	if mark == nil {
		return
	}
	if *mark |= confirmed; *mark == confirmed {
		l.awaited++
		if n < l.settled {
			l.writeOff(mark)
		}
	}
}

// deliver reports whether this is the message's first arrival.
func (l *ledger) deliver(n uint64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	mark := l.mark(n)
	switch {
	case mark == nil:
		return false
	case *mark&delivered != 0:
		l.meter.Duplicated.Add(1)
		return false
	case *mark&writtenOff != 0:
		l.meter.Lost.Add(-1)
	case *mark == confirmed:
		l.awaited--
	}
	*mark |= delivered
	if n > reorder {
		l.settle(n - reorder)
	}
	return true
}

func (l *ledger) settle(before uint64) {
	for ; l.settled < before; l.settled++ {
		if mark := l.mark(l.settled); *mark == confirmed {
			l.writeOff(mark)
		}
	}
}

func (l *ledger) writeOff(mark *byte) {
	*mark |= writtenOff
	l.awaited--
	l.meter.Lost.Add(1)
}

// outstanding is the number of confirmed messages that may still arrive.
func (l *ledger) outstanding() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.awaited
}

// close writes off whatever has not arrived.
func (l *ledger) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settle(l.issued)
}
