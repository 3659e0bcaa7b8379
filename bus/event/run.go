package event

// PhaseName names a stretch of a run.
type PhaseName string

// The phases, in order. A drift run has PhaseSteady in place of the four from
// baseline to final. A fast run may go from PhaseFinal back to PhaseCycling,
// when the growth that ended its cycles early was released in the cool-down;
// only the last final readings count.
const (
	PhaseStarting PhaseName = "starting"
	PhaseWarmup   PhaseName = "warmup"
	PhaseBaseline PhaseName = "baseline"
	PhaseCycling  PhaseName = "cycling"
	PhaseCooldown PhaseName = "cooldown"
	PhaseFinal    PhaseName = "final"
	PhaseSteady   PhaseName = "steady"
	PhaseStopping PhaseName = "stopping"
)

// Phase marks the start of a phase.
type Phase struct {
	Name PhaseName `json:"name"`
}

// Notice is something that the user should know and that changes no verdict.
type Notice struct {
	Message string `json:"message"`
}

// Problem says that a stage could not do its work. It ends the run with exit 2.
type Problem struct {
	Answer
	Message string `json:"message"`
}

// Restart says that a stage on the source's host died or hung and is being
// started again. A faulter takes its proxies' connections with it.
type Restart struct {
	Stage  Stage  `json:"stage"`
	Reason string `json:"reason"`
}

// Lost says that an agent stopped answering. The run goes on without it.
type Lost struct {
	Host   string `json:"host"`
	Reason string `json:"reason"`
}

// Abort says that the run ends without a verdict. Stages drop the work in hand.
type Abort struct {
	Reason string `json:"reason"`
}

// Report asks the reporter to write the files. Later events reach no report.
type Report struct{}

// Reported lists the files that were written.
type Reported struct {
	Answer
	Files []string `json:"files"`
}

// End is a run's last event.
type End struct {
	Outcome Outcome `json:"outcome"`
}

// Type implements Payload.
func (*Phase) Type() Type { return "phase" }

// Type implements Payload.
func (*Notice) Type() Type { return "notice" }

// Type implements Payload.
func (*Problem) Type() Type { return "problem" }

// Type implements Payload.
func (*Restart) Type() Type { return "restart" }

// Type implements Payload.
func (*Lost) Type() Type { return "lost" }

// Type implements Payload.
func (*Abort) Type() Type { return "abort" }

// Type implements Payload.
func (*Report) Type() Type { return "report" }

// Type implements Payload.
func (*Reported) Type() Type { return "reported" }

// Type implements Payload.
func (*End) Type() Type { return "end" }

// For implements Command.
func (*Report) For(s Stage) bool { return s == Reporter }
