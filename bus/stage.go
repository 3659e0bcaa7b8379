package bus

import (
	"context"

	"github.com/soakctl/soakctl/bus/event"
)

// Stage is a program on the bus. Its state is a fold of the stream, so that it
// can be killed and started again at any moment. The methods are called from
// one goroutine.
type Stage interface {
	// Observe sees every event in stream order, from the run's first, the
	// stage's own included. Until Resume, it only folds and does not act.
	Observe(e event.Event)
	// Resume is called once, when the stage has seen all that was published
	// before it started. Work in the background starts here and ends with ctx.
	Resume(ctx context.Context) error
	// Answer carries out a command for this stage that the stream does not show
	// as answered, after Observe has seen it. A nil reply publishes nothing, and
	// an error becomes a problem event. An abort event cancels ctx.
	Answer(ctx context.Context, command event.Command) (event.Reply, error)
}

// Env is what a stage is given to work with.
type Env struct {
	// Plan has its secrets for the launcher, sampler and faulter. The judge and
	// the reporter get none here, and take the public one from the first event.
	Plan *event.Plan
	Run  string
	// Host is this agent's name, or "". A stage serves Plan.ClientsOn(Host),
	// and Observe also sees the events of other hosts.
	Host string
	// Owner is the pid of the soakctl that started the stage.
	Owner int
	// Elapsed reads the run's clock, in seconds.
	Elapsed func() float64
	// Publish sends a fact and waits until the stream has it. Facts of one type
	// with the same key count as one, so a key such as "client/cycle" keeps a
	// restarted stage from doubling an event; an empty key is unique. It is safe
	// for concurrent use. It retries by itself, and a failure ends the stage.
	Publish func(key string, fact event.Payload)
}
