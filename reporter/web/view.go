package web

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/progress"
)

// View is all that a page needs to draw a run, finished or not. Its text is
// plain, and its times are seconds into the run.
type View struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Outcome and Headline are empty until the run has a verdict.
	Outcome  event.Outcome    `json:"outcome,omitempty"`
	Headline string           `json:"headline,omitempty"`
	Progress progress.Figures `json:"progress"`
	// Sensitivity states the smallest leak that a pass could have seen.
	Sensitivity string `json:"sensitivity,omitempty"`
	// About describes the run's settings, and Remarks what befell the harness.
	About   []Fact   `json:"about"`
	Remarks []string `json:"remarks"`

	Phases []Phase `json:"phases"`
	// Faults is thinned out in a run of very many.
	Faults []Fault `json:"faults"`
	// Findings and Clients come worst first.
	Findings []Finding `json:"findings"`
	Clients  []Client  `json:"clients"`
	Tables   []Table   `json:"tables"`
}

// Fact is a figure with its name.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Phase is the start of a phase.
type Phase struct {
	Name event.PhaseName `json:"name"`
	At   float64         `json:"at"`
}

// Fault is one cycle's fault.
type Fault struct {
	At    float64         `json:"at"`
	Cycle int             `json:"cycle"`
	Kind  event.FaultKind `json:"fault,omitempty"`
}

// Finding is one thing wrong, with the chart that shows it.
type Finding struct {
	Client string       `json:"client"`
	Status event.Status `json:"status"`
	// Note names it in two or three words.
	Note    string   `json:"note"`
	Message string   `json:"message"`
	Facts   []Fact   `json:"facts"`
	Output  []string `json:"output,omitempty"`
	Plot    *Plot    `json:"plot,omitempty"`
}

// Plot is a chart with the marks of a finding, in the chart's unit.
type Plot struct {
	Chart
	// Fit is the fitted growth at each of Times.
	Fit   Values   `json:"fit,omitempty"`
	Limit *float64 `json:"limit,omitempty"`
	Since *float64 `json:"since,omitempty"`
}

// Client is one client's state and charts.
type Client struct {
	Name string `json:"name"`
	// Status is that of its weightiest finding, or empty.
	Status event.Status `json:"status,omitempty"`
	// Notes is its verdict in a few words, or its state while the run goes on.
	Notes string `json:"notes"`
	// Recoveries is nil where they are not counted.
	Recoveries *int `json:"recoveries,omitempty"`
	// Times serves each chart that has none of its own.
	Times  Values  `json:"times"`
	Charts []Chart `json:"charts"`
}

// Chart is one resource over time.
type Chart struct {
	Kind  event.Kind `json:"kind"`
	Title string     `json:"title"`
	Unit  string     `json:"unit,omitempty"`
	// Figure is its level before and after, or the latest one.
	Figure string `json:"figure,omitempty"`
	// Status is that of the weightiest finding about it, or empty.
	Status event.Status `json:"status,omitempty"`
	Times  Values       `json:"times,omitempty"`
	Values Values       `json:"values"`
}

// Table is figures that are already worded.
type Table struct {
	Title  string     `json:"title"`
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
}

// Values is a list of numbers in which NaN, null in JSON, is one that could not be read.
type Values []float64

// MarshalJSON implements json.Marshaler.
func (v Values) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 2+8*len(v)), '[')
	for i, value := range v {
		if i > 0 {
			text = append(text, ',')
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			text = append(text, "null"...)
		} else {
			text = strconv.AppendFloat(text, value, 'f', -1, 64)
		}
	}
	return append(text, ']'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Values) UnmarshalJSON(data []byte) error {
	var read []*float64
	if err := json.Unmarshal(data, &read); err != nil {
		return err
	}
	*v = make(Values, len(read))
	for i, value := range read {
		(*v)[i] = math.NaN()
		if value != nil {
			(*v)[i] = *value
		}
	}
	return nil
}
