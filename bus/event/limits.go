package event

// Gate picks the rules of the verdict.
type Gate string

// The gates.
const (
	// Endurance applies the allowances, the trends and all checks of validity.
	Endurance Gate = "endurance"
	// Allowances is Endurance without the trends.
	Allowances Gate = "allowances"
	// Drift compares the opening and the closing stretch of a steady load.
	Drift Gate = "drift"
)

// Limits is the one table of limits that serves every gate.
type Limits struct {
	// Descriptors, Threads and Processes are the growth allowed over the baseline.
	// Under the drift gate, threads may not fall by more than their allowance either.
	Descriptors int `json:"descriptors"`
	Threads     int `json:"threads"`
	Processes   int `json:"processes"`
	// MemoryFactor and LatencyFactor are multiples of the baseline. A
	// LatencyFactor of 0 leaves latency unjudged.
	MemoryFactor  float64 `json:"memoryFactor"`
	LatencyFactor float64 `json:"latencyFactor"`
	// ErrorRate is the share of calls that may fail. At 1, errors are unjudged.
	ErrorRate float64 `json:"errorRate"`
	// StallSeconds is how long a counter may stand still, or a recovery take.
	StallSeconds float64 `json:"stallSeconds"`
	// BlackholeSeconds takes the place of StallSeconds after a blackhole.
	BlackholeSeconds float64 `json:"blackholeSeconds"`
	// Instrument lists what the drift gate judges of the load engine's own process.
	Instrument []Kind          `json:"instrument,omitempty"`
	Known      []KnownUpstream `json:"knownUpstream,omitempty"`
	// Strict makes a suspect finding fail the run.
	Strict bool `json:"strict,omitempty"`
}

// RecoverySeconds is how long a client has to come back from a fault.
func (l Limits) RecoverySeconds(fault FaultKind) float64 {
	if fault == FaultBlackhole {
		return l.BlackholeSeconds
	}
	return l.StallSeconds
}

// KnownUpstream allows one client's known leak up to a ceiling of
// trunc(base*Factor) + trunc(PerRecovery*recoveries) + Plus, with memory in kB.
type KnownUpstream struct {
	Client      string  `json:"client"`
	Kind        Kind    `json:"kind"`
	Why         string  `json:"why,omitempty"`
	Factor      float64 `json:"factor"`
	PerRecovery float64 `json:"perRecovery"`
	Plus        float64 `json:"plus"`
}
