package judge_test

import (
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

func TestAWrapperDoesNotHideAWorkersEnd(t *testing.T) {
	const gone = "suspect liveness workers"
	for name, c := range map[string]struct {
		kB int
		// pid is 0 while there is no child.
		pid  func(s *script) int
		want []string
	}{
		"it lasts":           {20_000, func(*script) int { return 2 }, nil},
		"it dies":            {20_000, func(s *script) int { return 2 * (1 - min(s.cycle, 1)) }, []string{gone}},
		"it is restarted":    {20_000, func(s *script) int { return 2 + s.cycle }, []string{gone}},
		"a shell's sleep":    {900, func(s *script) int { return 2 + s.cycle }, nil},
		"one job of a queue": {20_000, func(s *script) int { return 2 + int(s.now) }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, soak(endurancePlan(), func(s *script, r *event.ClientReading) {
				if pid := c.pid(s); pid != 0 {
					r.Processes, r.Tree = 2, []event.Process{{PID: 1, Usage: r.Usage}, {PID: pid, Name: "python3", Usage: usage(c.kB, 4, 1)}}
				}
			}), c.want...)
		})
	}
}
