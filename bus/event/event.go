// Package event is the vocabulary that the stages share: the plan, the events,
// the verdict and the sample line. It knows nothing of NATS and does no I/O.
//
// A run is a conversation. The conductor publishes commands, and the stage that
// a command is for publishes one answer on each host:
//
//	arm     faulter   armed
//	launch  launcher  launched   (after a started for each client)
//	read    sampler   reading    (and census, from a faulter that can count connections)
//	fault   faulter   close
//	ask     judge     opinion
//	stop    launcher  stopped
//	judge   judge     verdict
//	report  reporter  reported
//
// A stage that cannot do as asked answers problem. All other events are facts
// that their source publishes when it learns them.
package event

import "time"

// Version is the format version that this build writes, and the newest it reads.
const Version = 1

// Event is one line of the log and one message on the bus.
type Event struct {
	V int `json:"v"`
	// Seq is the stream's sequence number. It is absent on the wire and added by the reader.
	Seq uint64    `json:"seq,omitempty"`
	Run string    `json:"run"`
	At  time.Time `json:"at"`
	// Elapsed is seconds into the run on the source host's monotonic clock.
	// Only values from one host may be subtracted from each other.
	Elapsed float64 `json:"elapsed"`
	Type    Type    `json:"type"`
	Source  Source  `json:"source"`
	// Data is a pointer to the payload that Type names, or an *Unknown.
	Data Payload `json:"data"`
}

// Type names a kind of event. It is the last token of the event's subject.
type Type string

// Payload is the data of an event.
type Payload interface {
	Type() Type
}

// Answer is embedded in every payload that answers a command.
type Answer struct {
	// To is the sequence number of the command. The bus fills it in.
	To uint64 `json:"answers,omitempty"`
}

// Answers gives access to the embedded Answer.
func (a *Answer) Answers() *Answer { return a }

// Reply is a payload that answers a command.
type Reply interface {
	Payload
	Answers() *Answer
}

// Command is a payload that asks stages to act.
type Command interface {
	Payload
	// For reports whether the stage is asked.
	For(Stage) bool
}

// Duration converts a number of seconds, as plans and events hold them.
func Duration(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second))
}
