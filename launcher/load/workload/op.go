package workload

import (
	"errors"
	"fmt"

	"gopkg.in/yaml.v3"

	"github.com/soakctl/soakctl/launcher/load/param"
)

// parseOps reads ops as a map by name, a list, or a single statement.
func parseOps(n *yaml.Node) ([]Op, error) {
	var names []string
	var bodies []*yaml.Node
	switch {
	case n.Kind == yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			names, bodies = append(names, n.Content[i].Value), append(bodies, n.Content[i+1])
		}
	case n.Kind == yaml.SequenceNode:
		for i, body := range n.Content {
			names, bodies = append(names, fmt.Sprintf("op%d", i+1)), append(bodies, body)
		}
	case n.Value != "":
		names, bodies = []string{"op1"}, []*yaml.Node{n}
	}
	if len(bodies) == 0 {
		return nil, errors.New("it has no ops")
	}
	ops := make([]Op, len(bodies))
	seen := map[string]bool{}
	for i, body := range bodies {
		op, err := parseOp(names[i], body)
		if err != nil {
			return nil, err
		}
		if seen[op.Name] {
			return nil, fmt.Errorf("line %d: two ops are named %q", body.Line, op.Name)
		}
		ops[i], seen[op.Name] = op, true
	}
	return ops, nil
}

func parseOp(name string, body *yaml.Node) (Op, error) {
	if err := bareBinding(body); err != nil {
		return Op{}, err
	}
	fields := param.Values{Statement: body.Value}
	if body.Kind != yaml.ScalarNode {
		var err error
		if fields, err = values("op "+name, body); err != nil {
			return Op{}, err
		}
	}
	op, err := NewOp(name, fields)
	if err != nil {
		return Op{}, fmt.Errorf("line %d: %w", body.Line, err)
	}
	return op, nil
}

// NewOp makes an op of fields, and takes its name and ratio out of them where they are given.
func NewOp(name string, fields param.Values) (Op, error) {
	op := Op{Name: name, Ratio: 1, Fields: param.Values{}}
	for field, value := range fields {
		switch field {
		case "name":
			op.Name = value
		case "stmt":
			op.Fields[Statement] = value
		case "ratio":
			var err error
			if op.Ratio, err = param.ParseCount(value); err != nil {
				return Op{}, fmt.Errorf("the ratio of op %s: %w", name, err)
			}
		default:
			op.Fields[field] = value
		}
	}
	return op, nil
}
