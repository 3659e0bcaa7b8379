package yamltree

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// looseNumber is a number to YAML and to any reader, and not to JSON: +1, .5 or 2.
var looseNumber = regexp.MustCompile(`^[-+]?([1-9]\d*\.?\d*|0?\.\d+)$`)

// JSON gives a tree as JSON text, with its keys in their order and its values as
// they were written: 1.10 keeps its zero, and 007 and a date are text.
func JSON(node *yaml.Node) string {
	var parts []string
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		for key, value := range Pairs(node) {
			parts = append(parts, Quote(key.Value)+":"+JSON(value))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, JSON(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case tag == "!!null":
		return "null"
	case tag == "!!bool":
		return strconv.FormatBool(strings.EqualFold(node.Value, "true"))
	case tag != "!!int" && tag != "!!float":
	case json.Valid([]byte(node.Value)):
		return node.Value
	case looseNumber.MatchString(node.Value):
		if number, err := strconv.ParseFloat(node.Value, 64); err == nil {
			return strconv.FormatFloat(number, 'f', -1, 64)
		}
	}
	return Quote(node.Value)
}

// Quote gives text as a JSON string. It leaves <, > and & as the user wrote them.
func Quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return strings.TrimSuffix(quoted.String(), "\n")
}
