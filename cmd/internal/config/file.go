package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"gopkg.in/yaml.v3"
)

// DefaultFile is the soak file that is used, where a workspace has one and no other is named.
const DefaultFile = "soak.yaml"

// The limits of a soak file.
const (
	maxFileBytes = 4 << 20
	maxDepth     = 32
	// maxNodes counts keys and values with the aliases expanded.
	maxNodes = 500_000
)

// Load reads a soak file.
func Load(path string) (Layer, error) {
	file, err := os.Open(ExpandHome(path))
	if err != nil {
		return Layer{}, fmt.Errorf("cannot read the soak file: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return Layer{}, fmt.Errorf("cannot read the soak file: %w", err)
	}
	if len(text) > maxFileBytes {
		return Layer{}, fmt.Errorf("%s: a soak file may have at most %d MiB", path, maxFileBytes>>20)
	}
	return Parse(path, text)
}

// Parse checks a soak file's text. The source names it in errors.
func Parse(source string, text []byte) (Layer, error) {
	c := checker{source: source}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Layer{}, fmt.Errorf("%s: %s%s", source, strings.TrimPrefix(err.Error(), "yaml: "), syntaxHint(text))
		}
		if isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			return Layer{}, c.errorAt(&document, "a second YAML document starts here, and a soak file is one document")
		}
		root = document.Content[0]
	}
	if root == nil {
		return Layer{&yaml.Node{Kind: yaml.MappingNode}}, nil
	}
	root, err := (&expander{checker: c}).expand(root, 0)
	if err != nil {
		return Layer{}, err
	}
	return Layer{root}, c.check(root, reflect.TypeFor[Settings](), field{})
}

// syntaxHint names the two slips that YAML's own message does not explain.
func syntaxHint(text []byte) string {
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")) {
			return " (indent with spaces, not tabs)"
		}
	}
	if bytes.Contains(text, []byte("${")) {
		return ` (inside [ ] or { }, a value with ${…} needs quotes)`
	}
	return ""
}

// expander copies a tree with its aliases and merge keys resolved, within the limits.
type expander struct {
	checker
	nodes int
}

func (e *expander) expand(node *yaml.Node, depth int) (*yaml.Node, error) {
	if e.nodes++; e.nodes > maxNodes {
		return nil, e.errorAt(node, "with its aliases expanded, the file has more than %d values", maxNodes)
	}
	if depth > maxDepth {
		return nil, e.errorAt(node, "values are nested more than %d deep", maxDepth)
	}
	if node.Kind == yaml.AliasNode {
		return e.expand(node.Alias, depth+1)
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
	return &copied, e.resolveKeys(&copied)
}

// resolveKeys refuses a doubled key, and replaces merge keys with the pairs that they bring.
func (e *expander) resolveKeys(mapping *yaml.Node) error {
	var own, merged []*yaml.Node
	lines := map[string]int{}
	for key, value := range pairs(mapping) {
		switch line, doubled := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return e.errorAt(key, "a key must be a name")
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case doubled:
			return e.errorAt(key, "%q is already set on line %d", key.Value, line)
		default:
			key.Tag = "!!str"
			lines[key.Value] = key.Line
			own = append(own, key, value)
		}
	}
	for _, source := range merged {
		if source.Kind != yaml.MappingNode {
			return e.errorAt(source, "<< merges only maps")
		}
		for key, value := range pairs(source) {
			if _, set := lines[key.Value]; !set {
				lines[key.Value] = key.Line
				own = append(own, key, value)
			}
		}
	}
	mapping.Content = own
	return nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
