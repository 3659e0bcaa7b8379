// Package workload reads what an activity runs: ops with their ratios, bindings
// that are pure functions of the cycle, and the templates that use them. It
// reads and writes no events.
package workload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"

	"github.com/soakctl/soakctl/launcher/load/param"
)

// Limits on a workload file, with its aliases expanded.
const (
	maxBytes = 4 << 20
	maxDepth = 64
	maxNodes = 200_000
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

// Parse reads a workload in YAML, with or without a byte-order mark.
func Parse(r io.Reader) (File, error) {
	root, err := document(r)
	if err != nil {
		return File{}, err
	}
	var doc struct {
		Description string
		Ops         yaml.Node
		Bindings    map[string]text
		Params      map[string]text
		Unknown     map[string]yaml.Node `yaml:",inline"`
	}
	if err := root.Decode(&doc); err != nil {
		return File{}, err
	}
	for key, value := range doc.Unknown {
		return File{}, fmt.Errorf("line %d: unknown key %q: a workload has ops, bindings, params and description", value.Line, key)
	}
	file := File{Bindings: values(doc.Bindings), Params: values(doc.Params)}
	if file.Ops, err = parseOps(&doc.Ops); err != nil {
		return File{}, err
	}
	return file, nil
}

func document(r io.Reader) (*yaml.Node, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var root, next yaml.Node
	if err := decoder.Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it must be a YAML map with the key ops")
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || next.Content[0].Tag != "!!null") {
		return nil, errors.New("it holds a second YAML document: keep one workload in a file")
	}
	left := budget{nodes: maxNodes, bytes: 2 * maxBytes}
	return &root, left.expand(&root, 0)
}

type budget struct{ nodes, bytes int }

// expand replaces the aliases under n by what they stand for, within the limits.
func (b *budget) expand(n *yaml.Node, depth int) error {
	b.nodes--
	b.bytes -= len(n.Value)
	if depth > maxDepth {
		return fmt.Errorf("line %d: it is nested deeper than the limit of %d", n.Line, maxDepth)
	}
	if b.nodes < 0 || b.bytes < 0 {
		return fmt.Errorf("with its aliases expanded it passes the limit of %d values or %d MiB", maxNodes, 2*maxBytes>>20)
	}
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
		if err := b.expand(n.Content[i], depth+1); err != nil {
			return err
		}
	}
	return nil
}

// text is a scalar as it was written, or a list or map as JSON.
type text string

func (t *text) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*t = text(n.Value)
		return nil
	}
	if err := bareBinding(n); err != nil {
		return err
	}
	var tree any
	if err := n.Decode(&tree); err != nil {
		return err
	}
	encoded, err := encodeJSON(tree)
	if err != nil {
		return fmt.Errorf("line %d: this value has no JSON form: quote its keys", n.Line)
	}
	*t = text(encoded)
	return nil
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

func values(texts map[string]text) param.Values {
	v := make(param.Values, len(texts))
	for name, t := range texts {
		v[name] = string(t)
	}
	return v
}
