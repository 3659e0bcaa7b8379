package event

// Read asks for one reading of every client.
type Read struct {
	Phase PhaseName `json:"phase"`
	// Cycle is the number of faults so far.
	Cycle int `json:"cycle,omitempty"`
	// Inventory asks for an Inventory of each client before the reading.
	Inventory bool `json:"inventory,omitempty"`
	// CensusOnly asks the faulter for its Census, and the sampler for nothing.
	CensusOnly bool `json:"censusOnly,omitempty"`
}

// Reading is what a host's clients held at one moment.
type Reading struct {
	Answer
	Phase   PhaseName       `json:"phase"`
	Cycle   int             `json:"cycle,omitempty"`
	Clients []ClientReading `json:"clients"`
}

// Usage is what a process, or a tree of them, holds. A value that could not be read is nil.
type Usage struct {
	RSSKB       *int64 `json:"rssKb,omitempty"`
	Descriptors *int64 `json:"fds,omitempty"`
	Threads     *int64 `json:"threads,omitempty"`
}

// ClientReading is one client's part of a reading. Usage has the totals of its process tree.
type ClientReading struct {
	Client string `json:"client"`
	Usage
	// Gone says that the client's first process is dead or a zombie.
	Gone bool `json:"gone,omitempty"`
	// Unread says why a value is absent.
	Unread string `json:"unread,omitempty"`
	// Unsettled marks a reading taken between a cut and its recovery.
	Unsettled bool `json:"unsettled,omitempty"`
	// Processes counts the tree, zombie children included. It is 0 where unknown.
	Processes int `json:"processes,omitempty"`
	// Tree lists the oldest MaxTree live processes, the first process first.
	// It is absent while that is the only one.
	Tree []Process `json:"tree,omitempty"`
	// Connections counts the established outbound connections that the run
	// watches, less those that a fault accepted and will never serve. It is
	// taken in runs with faults, in settled, baseline and final readings.
	Connections *int64 `json:"connections,omitempty"`

	// Published, Consumed and Failed are the load's latest cumulative counters.
	Published *int64 `json:"published,omitempty"`
	Consumed  *int64 `json:"consumed,omitempty"`
	Failed    *int64 `json:"failed,omitempty"`
	// Samples counts the sample lines seen so far. While it stands still, the
	// counters are not new.
	Samples int64 `json:"samples,omitempty"`
	// P50Ms and P99Ms are medians over the sample lines since the last Reading.
	P50Ms *float64 `json:"p50Ms,omitempty"`
	P99Ms *float64 `json:"p99Ms,omitempty"`
	// Gauges come from the sample lines and the client's Prometheus endpoint.
	Gauges map[string]float64 `json:"gauges,omitempty"`
	JVM    *JVM               `json:"jvm,omitempty"`

	// LagMs is the p99 of how late the host woke a sleeping process since the
	// last Reading. It and the first process's Runtime are taken in drift runs.
	LagMs   *float64 `json:"lagMs,omitempty"`
	Runtime Runtime  `json:"runtime,omitempty"`
}

// Runtime names a language runtime that starts threads as it sees fit.
type Runtime string

// Go is the runtime of a program that the Go toolchain built.
const Go Runtime = "go"

// MaxTree bounds the processes listed in one ClientReading.
const MaxTree = 64

// Process is one member of a client's tree.
type Process struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start,omitempty"`
	Name  string `json:"name,omitempty"`
	// Runtime is set for a child in a drift run.
	Runtime Runtime `json:"runtime,omitempty"`
	Usage
}

// JVM is what a Java process in the tree says of its heap, read from outside.
type JVM struct {
	PID int `json:"pid"`
	// SurvivedKB is the heap in use outside eden: what has survived a collection.
	SurvivedKB int64 `json:"survivedKb"`
	// EdenKB is the heap in use that no collection has looked at yet.
	EdenKB int64 `json:"edenKb"`
	// HeapResidentKB is the part of the resident memory that is Java heap.
	HeapResidentKB *int64 `json:"heapResidentKb,omitempty"`
	// Collections counts young collections, and FullCollections those that
	// can free the old generation.
	Collections     int64 `json:"collections"`
	FullCollections int64 `json:"fullCollections"`
}

// Recovery says that a client came back from one cycle's fault: its old
// connection is gone, a new one is up, and its counters, if it has any, moved.
type Recovery struct {
	Client string    `json:"client"`
	Cycle  int       `json:"cycle"`
	Fault  FaultKind `json:"fault"`
	// Seconds runs from the cut to the connection that worked.
	Seconds float64 `json:"seconds"`
	// Dials counts the new sockets that the sampler saw. A proxy's count is exact, and this is not.
	Dials int `json:"dials,omitempty"`
	// Settled is a reading taken once the client was steady again. It is nil
	// where the next fault came first.
	Settled *ClientReading `json:"settled,omitempty"`
}

// Overdue says that a client has not come back in the time it had. A Recovery
// for the same cycle may still follow.
type Overdue struct {
	Client  string    `json:"client"`
	Cycle   int       `json:"cycle"`
	Fault   FaultKind `json:"fault"`
	Seconds float64   `json:"seconds"`
	// Reason says what was missing, such as "it opened no new connection".
	Reason string `json:"reason"`
}

// Inventory says what a client holds, by kind.
type Inventory struct {
	Client string    `json:"client"`
	Phase  PhaseName `json:"phase"`
	// Holdings has the largest groups of each kind.
	Holdings []Holding `json:"holdings"`
}

// Holding is a group of like things. Its count and label read as a phrase:
// "240 sockets in CLOSE_WAIT to 127.0.0.1:6379", "9 threads named worker-*",
// "5120 kB of anonymous memory".
type Holding struct {
	Kind  Kind   `json:"kind"`
	Label string `json:"label"`
	Count int64  `json:"count"`
}

// Type implements Payload.
func (*Read) Type() Type { return "read" }

// Type implements Payload.
func (*Reading) Type() Type { return "reading" }

// Type implements Payload.
func (*Recovery) Type() Type { return "recovery" }

// Type implements Payload.
func (*Overdue) Type() Type { return "overdue" }

// Type implements Payload.
func (*Inventory) Type() Type { return "inventory" }

// For implements Command.
func (r *Read) For(s Stage) bool { return s == Sampler && !r.CensusOnly || s == Faulter }
