package sampler

import (
	"testing"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/deploy/testbed"
)

func TestADriftRunLearnsTheLagAndWhoRunsOnGo(t *testing.T) {
	needLinux(t)
	r := newRig(t, func(p *event.Plan) { p.Gate = event.Drift }, "sh", "-c", `"$0"; exit`)
	var got event.ClientReading
	testbed.Eventually(t, "a reading with the lag", func() bool {
		got = r.read(event.Read{Phase: event.PhaseSteady})
		return got.LagMs != nil
	})
	if *got.LagMs < 0 || got.Runtime != "" || len(got.Tree) != 2 || got.Tree[1].Runtime != event.Go {
		t.Errorf("a shell around a Go program reads as %+v", got)
	}
}
