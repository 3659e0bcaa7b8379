// Package workload reads what an activity runs: ops with their ratios, bindings
// that are pure functions of the cycle, and the templates that use them. It
// reads and writes no events.
package workload

import (
	"errors"
	"fmt"
	"io"
	"os"

	"gopkg.in/yaml.v3"

	"github.com/soakctl/soakctl/bus/yamltree"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// Statement is the field that holds an op written as plain text. The driver says what it means.
const Statement = "op"

// Op is one kind of operation. A field that was a list or a map is held as JSON.
type Op struct {
	Name   string
	Ratio  int64
	Fields param.Values
}

// File is a workload.
type File struct {
	Ops      []Op
	Bindings param.Values
	Params   param.Values
}

// Read reads the workload file at path.
func Read(path string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, fmt.Errorf("workload: %w", err)
	}
	defer f.Close()
	file, err := Parse(f)
	if err != nil {
		return File{}, fmt.Errorf("workload %s: %w", path, err)
	}
	return file, nil
}

// Parse reads a workload in YAML.
func Parse(r io.Reader) (File, error) {
	root, err := yamltree.Read(r)
	if err != nil {
		return File{}, err
	}
	if root.Kind != yaml.MappingNode || len(root.Content) == 0 {
		return File{}, errors.New("it must be a YAML map with the key ops")
	}
	file, ops := File{Bindings: param.Values{}, Params: param.Values{}}, &yaml.Node{}
	for key, value := range yamltree.Pairs(root) {
		switch key.Value {
		case "description":
		case "ops":
			ops = value
		case "bindings":
			file.Bindings, err = values(key.Value, value)
		case "params":
			file.Params, err = values(key.Value, value)
		default:
			err = fmt.Errorf("line %d: unknown key %.100q: a workload has ops, bindings, params and description", key.Line, key.Value)
		}
		if err != nil {
			return File{}, err
		}
	}
	file.Ops, err = parseOps(ops)
	return file, err
}

// values gives a map's scalars as they were written, and its lists and maps as JSON.
func values(what string, mapping *yaml.Node) (param.Values, error) {
	if mapping.Kind != yaml.MappingNode && !yamltree.IsNull(mapping) {
		return nil, fmt.Errorf("line %d: %s must be a map of names and values", mapping.Line, what)
	}
	v := param.Values{}
	for name, value := range yamltree.Pairs(mapping) {
		if err := bareBinding(value); err != nil {
			return nil, err
		}
		if v[name.Value] = value.Value; value.Kind != yaml.ScalarNode {
			v[name.Value] = yamltree.JSON(value)
		}
	}
	return v, nil
}

// bareBinding refuses an unquoted {name}, which YAML reads as a map.
func bareBinding(n *yaml.Node) error {
	if n.Kind == yaml.MappingNode && n.Style == yaml.FlowStyle && len(n.Content) == 2 {
		if value := n.Content[1]; value.Tag == "!!null" && value.Value == "" {
			return fmt.Errorf(`line %d: YAML reads {%[2]s} as a map: write "{%[2]s}" for the binding`, n.Line, n.Content[0].Value)
		}
	}
	for _, child := range n.Content {
		if err := bareBinding(child); err != nil {
			return err
		}
	}
	return nil
}
