package config

import (
	"embed"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/soakctl/soakctl/bus/yamltree"
)

// Layer is a set of checked settings from one source. The zero Layer is empty.
type Layer struct {
	node *yaml.Node
}

//go:embed presets/*.yaml
var presets embed.FS

// preset panics on a bad preset, which the tests would have shown.
func preset(name string) Layer {
	text, err := presets.ReadFile("presets/" + name + ".yaml")
	if err != nil {
		panic(err)
	}
	layer, err := Parse("preset "+name, text)
	if err != nil {
		panic(err)
	}
	return layer
}

// Set makes a layer of one key, such as "allowances.threads", from the text
// of a flag or a variable. The source names that flag or variable in errors.
func Set(source, key, value string) (Layer, error) {
	node := scalar(value)
	for _, part := range slices.Backward(strings.Split(key, ".")) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar(part), node}}
	}
	err := checker{source: source}.check(node, reflect.TypeFor[Settings](), field{})
	return Layer{node}, err
}

// Merge lays each layer over the ones before it. Maps merge by key; lists and
// scalars replace.
func Merge(layers ...Layer) Layer {
	merged := &yaml.Node{Kind: yaml.MappingNode}
	for _, layer := range layers {
		if layer.node != nil {
			merged = overlay(merged, layer.node)
		}
	}
	return Layer{merged}
}

func overlay(under, over *yaml.Node) *yaml.Node {
	if under.Kind != yaml.MappingNode || over.Kind != yaml.MappingNode {
		return over
	}
	merged := &yaml.Node{Kind: yaml.MappingNode, Line: over.Line, Content: slices.Clone(under.Content)}
	places := make(map[string]int, len(under.Content)/2)
	for i := 0; i < len(under.Content); i += 2 {
		places[under.Content[i].Value] = i + 1
	}
	for key, value := range pairs(over) {
		if at, ok := places[key.Value]; ok {
			merged.Content[at] = overlay(merged.Content[at], value)
		} else {
			merged.Content = append(merged.Content, key, value)
		}
	}
	return merged
}

// Has reports whether the layer sets a key.
func (l Layer) Has(key string) bool { return l.at(key) != nil }

// at gives the node under a path of keys, or nil.
func (l Layer) at(path ...string) *yaml.Node {
	node := l.node
	for _, name := range path {
		var found *yaml.Node
		for key, value := range pairs(node) {
			if key.Value == name {
				found = value
			}
		}
		node = found
	}
	return node
}

// decodeOver writes the layer's keys over the settings.
func (l Layer) decodeOver(s *Settings) error {
	if l.node == nil {
		return nil
	}
	return l.node.Decode(s)
}

func (l Layer) settings() (Settings, error) {
	var s Settings
	err := l.decodeOver(&s)
	return s, err
}

var pairs = yamltree.Pairs

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
