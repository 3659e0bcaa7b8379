package event

// Question is what a fast run asks the judge before it saves time.
type Question string

// The questions.
const (
	// AskSettled ends the warm-up: have every client's readings settled?
	AskSettled Question = "settled"
	// AskDoomed ends the cycles: would every client fail, if what it holds now
	// outlasts the cool-down? After final readings, it ends the run.
	AskDoomed Question = "doomed"
	// AskClear ends the cool-down: would no finding stand on the latest reading?
	AskClear Question = "clear"
)

// Ask puts a question to the judge.
type Ask struct {
	Question Question `json:"question"`
}

// Opinion answers an Ask. It is no part of the verdict.
type Opinion struct {
	Answer
	Yes bool `json:"yes"`
}

// Decide says that the evidence is complete, and asks for the verdict. A log
// without it is incomplete, and events after it change no verdict.
type Decide struct{}

// Outcome is a run's result.
type Outcome string

// The outcomes.
const (
	Passed     Outcome = "PASSED"
	Failed     Outcome = "FAILED"
	Incomplete Outcome = "INCOMPLETE"
)

// ExitCode is 0 for a pass, 1 for a failure and 2 for anything else.
func (o Outcome) ExitCode() int {
	switch o {
	case Passed:
		return 0
	case Failed:
		return 1
	default:
		return 2
	}
}

// Verdict is the judge's result.
type Verdict struct {
	Answer
	Outcome Outcome `json:"outcome"`
	// Reason says why the outcome is Incomplete.
	Reason string `json:"reason,omitempty"`
	// Clients is sorted by name, and Findings by client.
	Clients  []ClientVerdict `json:"clients"`
	Findings []Finding       `json:"findings"`
}

// ClientVerdict holds the figures that the judge found for one client.
type ClientVerdict struct {
	Client string `json:"client"`
	// Before and After are the medians of the baseline and final readings, or
	// of the opening and closing stretch.
	Before Usage `json:"before"`
	After  Usage `json:"after"`
	// Gone says that the client was not running at the end.
	Gone bool `json:"gone,omitempty"`
	// Recoveries counts the confirmed ones. It is nil where an import cannot tell.
	Recoveries       *int     `json:"recoveries,omitempty"`
	RecoverySeconds  *Spread  `json:"recoverySeconds,omitempty"`
	DialsPerRecovery *float64 `json:"dialsPerRecovery,omitempty"`
	// P99Ms summarises the readings' p99 after the warm-up.
	P99Ms  *Level  `json:"p99Ms,omitempty"`
	Trends []Trend `json:"trends,omitempty"`
	// Parts has the drift gate's figures for the parent and each child.
	Parts []Part `json:"parts,omitempty"`
}

// Spread summarises a set of durations.
type Spread struct {
	Median float64 `json:"median"`
	P99    float64 `json:"p99"`
	Worst  float64 `json:"worst"`
}

// Level is a noisy figure's medians at the start, at the end and overall, with
// bounds on the overall one. Before and After are 0 where the baseline lacks the figure.
type Level struct {
	Before float64 `json:"before,omitempty"`
	After  float64 `json:"after,omitempty"`
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
}

// Role is a process's place in a client's tree.
type Role string

// The roles.
const (
	Parent Role = "parent"
	Child  Role = "child"
)

// Part is one process under the drift gate, or a succession of like ones.
type Part struct {
	Role   Role   `json:"role"`
	Name   string `json:"name,omitempty"`
	Before Usage  `json:"before"`
	After  Usage  `json:"after"`
	// Lifetimes counts the processes that held the place in turn.
	Lifetimes int `json:"lifetimes"`
}

// Shape names the course of a resource's growth.
type Shape string

// The shapes.
const (
	ShapeFlat      Shape = "flat"
	ShapeWarmup    Shape = "warm-up"
	ShapeStep      Shape = "step"
	ShapePlateau   Shape = "plateau"
	ShapeSustained Shape = "sustained"
	ShapeReleased  Shape = "released later"
)

// Unit is what a rate is counted against.
type Unit string

// The units. A run without faults has rates per hour.
const (
	PerRecovery Unit = "recovery"
	PerHour     Unit = "hour"
)

// Trend is the growth of one resource of one client. Memory is in kB.
type Trend struct {
	Kind  Kind    `json:"kind"`
	Shape Shape   `json:"shape"`
	Per   Unit    `json:"per"`
	Rate  float64 `json:"rate"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// Detectable is the smallest sustained rate that the run could have seen.
	// It is nil where the run was too short to see any below the allowance.
	Detectable *float64 `json:"detectable,omitempty"`
}

// Kind is what a finding is about: one of these, or the name of a gauge.
type Kind string

// The kinds.
const (
	Descriptors Kind = "descriptors"
	Threads     Kind = "threads"
	Memory      Kind = "memory"
	Processes   Kind = "processes"
	Latency     Kind = "latency"
	Errors      Kind = "errors"
	Progress    Kind = "progress"
	Liveness    Kind = "liveness"
	Disturbance Kind = "disturbance"
)

// Status is a finding's weight.
type Status string

// The statuses.
const (
	// StatusFailed fails the run. Under Limits.Strict it replaces StatusSuspect.
	StatusFailed Status = "failed"
	// StatusKnown is inside a known-upstream ceiling.
	StatusKnown Status = "known"
	// StatusSuspect is shown and does not fail the run.
	StatusSuspect Status = "suspect"
)

// Finding is one thing wrong with one client. Memory figures are in kB.
type Finding struct {
	Client string `json:"client"`
	Kind   Kind   `json:"kind"`
	Rule   string `json:"rule"`
	Status Status `json:"status"`
	// Message is one whole sentence that starts with the client's name and has
	// the figures, the fault and the detail in it.
	Message string `json:"message"`

	// Low and High bound PerRecovery, or PerHour in a run without faults.
	PerRecovery *float64  `json:"perRecovery,omitempty"`
	PerHour     *float64  `json:"perHour,omitempty"`
	PerCall     *float64  `json:"perCall,omitempty"`
	Low         *float64  `json:"low,omitempty"`
	High        *float64  `json:"high,omitempty"`
	Shape       Shape     `json:"shape,omitempty"`
	Fault       FaultKind `json:"fault,omitempty"`
	Detail      string    `json:"detail,omitempty"`
	// Follows is "recoveries" or "time", where calm stretches could tell.
	Follows string `json:"follows,omitempty"`
	// Process is set where the finding is about one process, not the tree's totals.
	Process Role `json:"process,omitempty"`
	// Limit is the highest value that was allowed.
	Limit *float64 `json:"limit,omitempty"`
	// SinceCycle and SinceSeconds (an elapsed time) say when it began.
	SinceCycle   *int     `json:"sinceCycle,omitempty"`
	SinceSeconds *float64 `json:"sinceSeconds,omitempty"`
	// Output is a dead client's last lines.
	Output []string `json:"output,omitempty"`
}

// Type implements Payload.
func (*Ask) Type() Type { return "ask" }

// Type implements Payload.
func (*Opinion) Type() Type { return "opinion" }

// Type implements Payload.
func (*Decide) Type() Type { return "judge" }

// Type implements Payload.
func (*Verdict) Type() Type { return "verdict" }

// For implements Command.
func (*Ask) For(s Stage) bool { return s == Judge }

// For implements Command.
func (*Decide) For(s Stage) bool { return s == Judge }
