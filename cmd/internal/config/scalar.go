package config

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"
	"gopkg.in/yaml.v3"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/yamltree"
)

// maxNumber keeps seconds far inside the range of a time.Duration.
const maxNumber = 1e9

func (c checker) checkScalar(node *yaml.Node, t reflect.Type, f field) error {
	text := strings.TrimSpace(node.Value)
	switch t.Kind() {
	case reflect.Bool:
		if yes := isOneOf(text, "true", "yes", "on", "1"); yes || isOneOf(text, "false", "no", "off", "0") {
			return retag(node, "!!bool", strconv.FormatBool(yes))
		}
		return c.errorAt(node, "%s must be true or false, not %s", f, describe(node))
	case reflect.Int, reflect.Float64:
		// YAML's own reading would take 010 for 8, and cut 2.5 cycles down to 2.
		number, err := strconv.ParseFloat(text, 64)
		switch {
		case err != nil || math.IsNaN(number):
			return c.errorAt(node, "%s must be a number, such as 30 or 0.5, not %s", f, describe(node))
		case number < 0:
			return c.errorAt(node, "%s must not be negative, and is %s", f, text)
		case number > maxNumber:
			return c.errorAt(node, "%s must be at most %.0f, and is %s", f, maxNumber, text)
		case t.Kind() == reflect.Int && number != math.Trunc(number):
			return c.errorAt(node, "%s must be a whole number, not %s", f, text)
		}
		return retag(node, "", strconv.FormatFloat(number, 'f', -1, 64))
	}
	if node.Kind != yaml.ScalarNode {
		return c.errorAt(node, "%s must be text, not %s", f, describe(node))
	}
	if strings.ContainsRune(node.Value, 0) {
		return c.errorAt(node, "%s has a NUL character", f)
	}
	if len(f.oneOf) == 0 {
		return retag(node, "!!str", node.Value)
	}
	if !isOneOf(text, f.oneOf...) {
		return c.errorAt(node, "%s cannot be %q; the nearest choice is %q, of %s",
			f, text, nearest(text, f.oneOf), strings.Join(f.oneOf, ", "))
	}
	return retag(node, "!!str", strings.ToLower(text))
}

func isOneOf(text string, words ...string) bool { return slices.Contains(words, strings.ToLower(text)) }

func retag(node *yaml.Node, tag, value string) error {
	node.Tag, node.Value, node.Style = tag, value, 0
	return nil
}

// split turns the one-string form of Names or Words into a list.
func (c checker) split(node *yaml.Node, t reflect.Type, f field) error {
	var items []string
	switch t {
	case reflect.TypeFor[Names]():
		items = strings.FieldsFunc(node.Value, func(r rune) bool { return r == ',' || r == ' ' })
	case reflect.TypeFor[Words]():
		if node.ShortTag() != "!!str" {
			return nil
		}
		parser := &shellwords.Parser{}
		var err error
		if items, err = parser.Parse(node.Value); err != nil || parser.Position >= 0 {
			return c.errorAt(node, `%s has an open quote or a shell operator, and no shell runs it: write [sh, -c, "…"]`, f)
		}
	default:
		return nil
	}
	*node = yaml.Node{Kind: yaml.SequenceNode, Line: node.Line}
	for _, item := range items {
		word := scalar(item)
		word.Line = node.Line
		node.Content = append(node.Content, word)
	}
	return nil
}

// checkValue turns a list or a map into JSON text, which is how the load engine takes them.
func (c checker) checkValue(node *yaml.Node, f field) error {
	if node.Kind != yaml.ScalarNode {
		*node = yaml.Node{Kind: yaml.ScalarNode, Line: node.Line, Value: yamltree.JSON(node)}
	}
	return c.checkScalar(node, reflect.TypeFor[string](), f)
}

// describe names a value in an error, without any secret that it holds.
func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a map"
	case yaml.SequenceNode:
		return "a list"
	}
	text := []rune(event.NewRedactor(event.SecretsIn(node.Value)).Redact(node.Value))
	return strconv.Quote(string(text[:min(len(text), 60)]))
}
