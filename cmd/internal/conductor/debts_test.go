package conductor

import (
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

// A stage that lives through a long limit each time never counts as one that keeps dying.
func TestACommandThatIsNeverAnsweredEndsTheRun(t *testing.T) {
	w := &walker{crew: &crew{}, debts: debts{}}
	w.debts.add(event.Reporter.On(""), "report", 7, -1)
	for range maxRestarts {
		if err := w.chaseDebts(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.chaseDebts(t.Context()); err == nil || !strings.Contains(err.Error(), "soak-reporter did not answer a report command") {
		t.Errorf("got %v", err)
	}
}
