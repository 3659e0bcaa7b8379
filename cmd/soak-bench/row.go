package main

import "fmt"

// row sets one figure of ours beside a peer's, or beside a stated limit. The
// target bounds ours/theirs, from below or from above.
type row struct {
	work, peer, unit string
	ours, theirs     float64
	atLeast, atMost  float64
}

func (r row) ratio() float64 { return r.ours / r.theirs }

func (r row) holds() bool {
	return r.ratio() >= r.atLeast && (r.atMost == 0 || r.ratio() <= r.atMost)
}

func (r row) String() string {
	target := fmt.Sprintf("%.3g to %.3g", r.atLeast, r.atMost)
	if r.atMost == 0 {
		target = fmt.Sprintf("at least %.3g", r.atLeast)
	} else if r.atLeast == 0 {
		target = fmt.Sprintf("at most %.3g", r.atMost)
	}
	result := "holds"
	if !r.holds() {
		result = "MISSED"
	}
	return fmt.Sprintf("%s: %.5g %s, %s %.5g; ratio %.3g, target %s: %s",
		r.work, r.ours, r.unit, r.peer, r.theirs, r.ratio(), target, result)
}
