package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/xrash/smetrics"
	"gopkg.in/yaml.v3"

	"github.com/soakctl/soakctl/bus/yamltree"
)

// checker holds a tree against a Go type, so that an error can name the line
// and the key. It leaves the tree in the plain form that decodes without surprise.
type checker struct {
	source string
}

// field is the key that a value stands under.
type field struct {
	path  string
	oneOf []string
}

func (f field) under(key string) field {
	return field{path: strings.TrimPrefix(f.path+"."+key, ".")}
}

func (f field) String() string {
	if f.path == "" {
		return "the file"
	}
	return f.path
}

func (c checker) errorAt(node *yaml.Node, format string, args ...any) error {
	place := c.source
	if node.Line > 0 {
		place += fmt.Sprintf(": line %d", node.Line)
	}
	return fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
}

func (c checker) check(node *yaml.Node, t reflect.Type, f field) error {
	switch {
	case t == reflect.TypeFor[Value]():
		return c.checkValue(node, f)
	case t.Kind() == reflect.Pointer:
		return c.check(node, t.Elem(), f)
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return c.checkMapping(node, t, f)
	case t.Kind() == reflect.Slice:
		return c.checkList(node, t, f)
	default:
		return c.checkScalar(node, t, f)
	}
}

func (c checker) checkMapping(node *yaml.Node, t reflect.Type, f field) error {
	if node.Kind != yaml.MappingNode {
		return c.errorAt(node, "%s must be a map of keys and values, not %s", f, describe(node))
	}
	var known map[string]reflect.StructField
	if t.Kind() == reflect.Struct {
		known = keysOf(t)
	}
	var kept []*yaml.Node
	for key, value := range pairs(node) {
		under := f.under(key.Value)
		var valueType reflect.Type
		if t.Kind() == reflect.Map {
			valueType = t.Elem()
		} else if declared, ok := known[key.Value]; ok {
			valueType, under.oneOf = declared.Type, choices(declared)
		} else {
			return c.errorAt(key, "unknown key %.100q in %s; the nearest known key is %q",
				key.Value, f, nearest(key.Value, slices.Sorted(maps.Keys(known))))
		}
		// A key with nothing after it is a key left out. A bare "~" can still be a path.
		if yamltree.IsNull(value) && (valueType.Kind() != reflect.String || value.Value == "" && t.Kind() == reflect.Struct) {
			continue
		}
		if err := c.check(value, valueType, under); err != nil {
			return err
		}
		kept = append(kept, key, value)
	}
	node.Tag, node.Content = "!!map", kept
	return nil
}

func (c checker) checkList(node *yaml.Node, t reflect.Type, f field) error {
	if node.Kind == yaml.ScalarNode {
		if err := c.split(node, t, f); err != nil {
			return err
		}
	}
	if node.Kind != yaml.SequenceNode {
		return c.errorAt(node, "%s must be a list, not %s", f, describe(node))
	}
	node.Tag = "!!seq"
	for i, item := range node.Content {
		if err := c.check(item, t.Elem(), field{path: fmt.Sprintf("%s[%d]", f.path, i), oneOf: f.oneOf}); err != nil {
			return err
		}
	}
	return nil
}

// keysOf lists a struct's keys, with those of a struct that it inlines.
func keysOf(t reflect.Type) map[string]reflect.StructField {
	keys := map[string]reflect.StructField{}
	for _, declared := range reflect.VisibleFields(t) {
		if !declared.Anonymous {
			keys[declared.Tag.Get("yaml")] = declared
		}
	}
	if t == reflect.TypeFor[Leg]() {
		delete(keys, "nightly")
	}
	return keys
}

// Choices lists the words that a top-level key takes. It gives none for a key that takes any.
func Choices(key string) []string { return choices(keysOf(reflect.TypeFor[Settings]())[key]) }

func choices(declared reflect.StructField) []string {
	return strings.FieldsFunc(declared.Tag.Get("oneof"), func(r rune) bool { return r == ',' })
}

// nearest picks the known word that was most likely meant.
func nearest(word string, known []string) string {
	word = strings.ToLower(word[:min(len(word), 100)])
	distance := func(candidate string) float64 {
		candidate = strings.ToLower(candidate)
		edits := float64(smetrics.WagnerFischer(word, candidate, 1, 1, 2)) / float64(len(word)+len(candidate))
		return edits - smetrics.JaroWinkler(word, candidate, 0.7, 4)
	}
	return slices.MinFunc(known, func(a, b string) int { return int(1e6 * (distance(a) - distance(b))) })
}
