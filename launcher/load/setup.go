package load

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/launcher/load/param"
	"github.com/soakctl/soakctl/launcher/load/workload"
)

// Setup is what a driver gets to build its client from.
type Setup struct {
	Params *param.Map
	Meter  *Meter
	// Log writes to standard error, under the activity's alias.
	Log *log.Logger
	// Soaked is true where the activity is a soak's client.
	Soaked bool
	// Abort ends the activity as failed, whatever errors= says.
	Abort func(error)
	// Excuse forgets the rate's backlog, after a pause that the driver planned.
	Excuse func()
	// Stopping is closed once the activity is asked to stop.
	Stopping <-chan struct{}

	ops      []Op
	sequence []int
}

// Op is one of an activity's ops, with the activity's parameters filled in for the fields that it leaves out.
type Op struct {
	Name     string
	Fields   param.Values
	Bindings workload.Bindings
}

// Template compiles one field.
func (o Op) Template(field string) (workload.Template, error) {
	t, err := o.Bindings.Compile(o.Fields[field])
	if err != nil {
		return t, fmt.Errorf("%s: %w", field, err)
	}
	return t, nil
}

// Ops is an activity's op sequence, in the form that its driver works with.
type Ops[T any] []*T

// At returns the op of a cycle.
func (o Ops[T]) At(cycle int64) *T {
	if len(o) == 1 {
		return o[0]
	}
	return o[cycle%int64(len(o))]
}

// Compile builds each op once, and lays the results out by the ops' ratios.
func Compile[T any](s *Setup, build func(Op) (*T, error)) (Ops[T], error) {
	built := make([]*T, len(s.ops))
	for i, op := range s.ops {
		var err error
		if built[i], err = build(op); err != nil {
			if op.Name != "" {
				err = fmt.Errorf("op %s: %w", op.Name, err)
			}
			return nil, err
		}
	}
	ops := make(Ops[T], len(s.sequence))
	for i, op := range s.sequence {
		ops[i] = built[op]
	}
	return ops, nil
}

// plan resolves the ops: the workload's, the one given as op=, or the one that the parameters describe.
func (s *Setup) plan(d Driver, file workload.File) error {
	recipes := param.Values{}
	maps.Copy(recipes, file.Bindings)
	maps.Copy(recipes, param.Get(s.Params, "bindings", param.ParseJSON))
	bindings, err := workload.ParseBindings(recipes)
	if err != nil {
		return err
	}
	ops := file.Ops
	if ops == nil {
		op, err := inlineOp(d, s.Params.String("op"))
		if err != nil {
			return err
		}
		ops = []workload.Op{op}
	} else if s.Params.Has("op") {
		return errors.New("both workload and op are given: keep one of the two")
	}
	for _, op := range ops {
		fields, err := s.fields(d, op)
		if err != nil {
			return err
		}
		s.ops = append(s.ops, Op{Name: op.Name, Fields: fields, Bindings: bindings})
	}
	s.sequence, err = workload.Sequence(ops, s.Params.String("seq"))
	return err
}

// inlineOp reads op=. A JSON map that names one of the driver's fields is the op's fields; other text is its statement.
func inlineOp(d Driver, text string) (workload.Op, error) {
	if text == "" {
		return workload.NewOp("", nil)
	}
	fields, _ := param.ParseJSON(text)
	if !slices.ContainsFunc(d.Fields, func(name string) bool { return fields[name] != "" }) {
		fields = param.Values{workload.Statement: text}
	}
	return workload.NewOp("", fields)
}

func (s *Setup) fields(d Driver, op workload.Op) (param.Values, error) {
	fields := param.Values{}
	for _, name := range d.Fields {
		fields[name] = s.Params.String(name)
	}
	for _, given := range slices.Sorted(maps.Keys(op.Fields)) {
		name := given
		if given == workload.Statement && len(d.Fields) > 0 {
			name = d.Fields[0]
		}
		if _, known := fields[name]; !known {
			return nil, fmt.Errorf("op %s has the unknown field %q: the %s driver's ops have %s",
				cmp.Or(op.Name, "1"), given, d.Name, strings.Join(d.Fields, ", "))
		}
		fields[name] = op.Fields[given]
	}
	return fields, nil
}
