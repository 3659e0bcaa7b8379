// Package load is the activity engine. An activity holds motors in indexed
// slots; each motor takes cycles from its input and applies its action to them.
// A driver supplies the action, and may supply the input or the motor too.
//
// The engine is a client of the soak, not a stage: it reads and writes no
// events. Package scenario prints its counts as sample lines.
package load

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/launcher/load/param"
)

// Driver is an activity type.
type Driver struct {
	Name    string
	Summary string
	// Params are its parameters, beside the Common ones.
	Params []param.Spec
	// Fields are the Params that each op may set for itself, as templates. An op written as plain text sets the first.
	Fields []string
	// Schemes are those that its url parameter takes. A driver without any has no server.
	Schemes []string
	// Consumes says what it counts as consumed.
	Consumes Consumption
	// New checks the parameters and ops, and starts nothing.
	New func(*Setup) (Client, error)
}

// Consumption is what a driver counts as consumed.
type Consumption int

// The things that a driver can consume.
const (
	Nothing    Consumption = iota
	Replies                // each op that succeeds
	Deliveries             // each call of Meter.Delivered
)

// Client is a driver's part of one activity. It may also be an Opener, an InputDispenser or a MotorDispenser.
type Client interface {
	// Action is called once for each slot, and may return the same action for all of them.
	Action(slot int) Action
}

// Action does one cycle's work. It returns soon after ctx ends.
type Action interface {
	Do(ctx context.Context, cycle int64) error
}

// Opener is a Client that holds connections or processes.
type Opener interface {
	// Open returns once the client can work, and ctx bounds only that wait. If it fails, it leaves nothing open.
	Open(ctx context.Context) error
	// Close is called after the last motor has stopped.
	Close()
}

// InputDispenser is a Client that supplies its own input, for each slot or shared.
type InputDispenser interface {
	// Input may wrap or replace the slot's view of the cycles. The rate applies to what it returns.
	Input(slot int, standard Input) Input
}

// MotorDispenser is a Client that supplies its own motor, for each slot or shared.
type MotorDispenser interface {
	Motor(slot int, standard Motor) Motor
}

// Registry finds drivers by name.
type Registry struct{ drivers map[string]Driver }

// NewRegistry refuses two drivers of one name.
func NewRegistry(drivers ...Driver) (*Registry, error) {
	r := &Registry{drivers: map[string]Driver{}}
	for _, d := range drivers {
		if _, taken := r.drivers[d.Name]; taken {
			return nil, fmt.Errorf("two drivers are named %q", d.Name)
		}
		r.drivers[d.Name] = d
	}
	return r, nil
}

// Names lists the drivers in order.
func (r *Registry) Names() []string { return slices.Sorted(maps.Keys(r.drivers)) }

// Find returns the driver called name.
func (r *Registry) Find(name string) (Driver, error) {
	d, ok := r.drivers[name]
	switch known := strings.Join(r.Names(), ", "); {
	case name == "":
		return d, fmt.Errorf("no driver is named: add driver= with one of %s", known)
	case !ok:
		return d, fmt.Errorf("unknown driver %q: use one of %s", name, known)
	}
	return d, nil
}
