// Package yamltree reads a user's YAML file, within limits, into a tree that has
// no aliases, merge keys or doubled keys. It reads and writes no events.
package yamltree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"gopkg.in/yaml.v3"
)

// The limits of a file. All but the first count it with its aliases expanded.
const (
	maxBytes     = 4 << 20
	maxTextBytes = 16 << 20
	maxDepth     = 32
	maxNodes     = 500_000
	// maxKeys is for one map, whose decoding compares every key with every other.
	maxKeys = 10_000
)

// Read gives the root of a file's one document. An empty file is an empty map.
func Read(file io.Reader) (*yaml.Node, error) {
	text, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return &yaml.Node{Kind: yaml.MappingNode}, nil
		case errors.Is(err, io.EOF):
			return new(expander).expand(root, 0)
		case err != nil && strings.Contains(err.Error(), "unknown anchor"):
			// YAML's own message quotes the value, which may be a password.
			return nil, errors.New("a value starts with * and names no anchor above it: put it in quotes, or correct the name")
		case err != nil:
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: ") + hint(err, text))
		case IsNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(&document, "a second YAML document starts here: keep one in a file")
		default:
			root = document.Content[0]
		}
	}
}

// hint names the slips that YAML's own message does not explain.
func hint(err error, text []byte) string {
	if strings.Contains(err.Error(), "UTF-8") || strings.Contains(err.Error(), "control characters") {
		return " (save the file as UTF-8)"
	}
	for line := range bytes.Lines(text) {
		switch rest := bytes.TrimLeft(line, " "); {
		case bytes.HasPrefix(rest, []byte("\t")):
			return " (indent with spaces, not tabs)"
		case bytes.HasPrefix(line, []byte("```")):
			return " (remove the lines of ``` around it)"
		case bytes.HasPrefix(rest, []byte("\u00a0")) || bytes.Contains(rest, []byte(":\u00a0")):
			return " (the file has no-break spaces: retype them as plain ones)"
		}
	}
	if bytes.Contains(text, []byte("${")) {
		return ` (inside [ ] or { }, a value with ${…} needs quotes)`
	}
	return ""
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}

// expander copies a tree with its aliases and merge keys resolved.
type expander struct {
	nodes, bytes int
}

func (e *expander) expand(node *yaml.Node, depth int) (*yaml.Node, error) {
	e.nodes, e.bytes = e.nodes+1, e.bytes+len(node.Value)
	switch {
	case e.nodes > maxNodes || e.bytes > maxTextBytes:
		return nil, errorAt(node, "with its aliases expanded, the file has more than %d values or %d MiB", maxNodes, maxTextBytes>>20)
	case depth > maxDepth:
		return nil, errorAt(node, "values are nested more than %d deep", maxDepth)
	case node.Kind == yaml.AliasNode:
		return e.expand(node.Alias, depth+1)
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		return nil, errorAt(node, "YAML takes a value that starts with ! for a tag: put it in quotes")
	case node.Anchor != "" && IsNull(node) && node.Value == "":
		return nil, errorAt(node, "YAML takes a value that starts with & for an anchor: put it in quotes")
	}
	copied := *node
	copied.Anchor, copied.Content = "", nil
	for _, child := range node.Content {
		child, err := e.expand(child, depth+1)
		if err != nil {
			return nil, err
		}
		copied.Content = append(copied.Content, child)
	}
	if node.Kind != yaml.MappingNode {
		return &copied, nil
	}
	return &copied, resolveKeys(&copied)
}

// resolveKeys refuses a doubled key, and replaces merge keys with the pairs that they bring.
func resolveKeys(mapping *yaml.Node) error {
	var own, merged []*yaml.Node
	lines := map[string]int{}
	for key, value := range Pairs(mapping) {
		switch line, doubled := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return errorAt(key, "a key must be a name, and a value that starts with { needs quotes")
		case mapping.Style&yaml.FlowStyle != 0 && key.Style == 0 && strings.Contains(key.Value, ":") && IsNull(value) && value.Value == "":
			return errorAt(key, "a key needs a space after its colon")
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case doubled:
			return errorAt(key, "%.100q is already set on line %d", key.Value, line)
		default:
			key.Tag = "!!str"
			lines[key.Value] = key.Line
			own = append(own, key, value)
		}
	}
	for _, source := range merged {
		if source.Kind != yaml.MappingNode {
			return errorAt(source, "<< merges only maps")
		}
		for key, value := range Pairs(source) {
			if _, set := lines[key.Value]; !set {
				lines[key.Value] = key.Line
				own = append(own, key, value)
			}
		}
	}
	if len(lines) > maxKeys {
		return errorAt(mapping, "a map has more than %d keys", maxKeys)
	}
	mapping.Content = own
	return nil
}

// Pairs ranges over a mapping's keys and values. Any other node has none.
func Pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}

// IsNull reports whether the node is an empty value, ~ or null.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
