package event

import "time"

// Sample is the line that a load prints about once a second. It has Published
// or Consumed; everything else is optional. The counters are cumulative.
type Sample struct {
	At          time.Time          `json:"at,omitzero"`
	Published   *int64             `json:"published,omitempty"`
	Consumed    *int64             `json:"consumed,omitempty"`
	Failed      *int64             `json:"failed,omitempty"`
	PublishRate *float64           `json:"publishRate,omitempty"`
	ConsumeRate *float64           `json:"consumeRate,omitempty"`
	P50Ms       *float64           `json:"p50Ms,omitempty"`
	P99Ms       *float64           `json:"p99Ms,omitempty"`
	Gauges      map[string]float64 `json:"gauges,omitempty"`
}
