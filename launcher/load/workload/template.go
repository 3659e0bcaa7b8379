package workload

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/yamltree"
)

// Bindings are the named functions of the cycle that templates may use.
type Bindings map[string]*binding

// ParseBindings reads recipes such as "Hash(); Mod(10)" by name, and adds the binding "cycle".
func ParseBindings(recipes map[string]string) (Bindings, error) {
	bindings := Bindings{"cycle": {}}
	for _, name := range slices.Sorted(maps.Keys(recipes)) {
		b, err := parseBinding(recipes[name])
		if err != nil {
			return nil, fmt.Errorf("binding %q: %w", name, err)
		}
		bindings[name] = b
	}
	return bindings, nil
}

// reference matches {name} and {{Recipe()}}, and so leaves the braces of JSON alone.
var reference = regexp.MustCompile(`\\?(?:\{\{\s*(\w+\([^{}]*)\}\}|\{([\pL_][\pL\d_.-]*)\})`)

// Template is text with bindings in it. The zero Template is empty.
type Template struct {
	parts []part
	tail  string
}

type part struct {
	before string
	value  *binding
}

// Compile reads text in which {name} is a binding, {{Hash()}} is one without a name, and \{name} is itself.
func (bs Bindings) Compile(text string) (Template, error) {
	var (
		parts []part
		plain strings.Builder
	)
	done := 0
	for _, m := range reference.FindAllStringSubmatchIndex(text, -1) {
		plain.WriteString(text[done:m[0]])
		done = m[1]
		if text[m[0]] == '\\' {
			plain.WriteString(text[m[0]+1 : m[1]])
			continue
		}
		value, err := bs.resolve(text, m)
		if err != nil {
			return Template{}, err
		}
		parts = append(parts, part{plain.String(), value})
		plain.Reset()
	}
	return Template{parts, plain.String() + text[done:]}, nil
}

func (bs Bindings) resolve(text string, match []int) (*binding, error) {
	if match[2] >= 0 {
		return parseBinding(text[match[2]:match[3]])
	}
	name := text[match[4]:match[5]]
	if b, ok := bs[name]; ok {
		return b, nil
	}
	known := strings.Join(slices.Sorted(maps.Keys(bs)), ", ")
	return nil, fmt.Errorf(`unknown binding %q: define it under bindings (there are: %s), or write \{%s} for the text itself`, name, known, name)
}

// Append adds the text for cycle to dst. It allocates only to grow dst.
func (t Template) Append(dst []byte, cycle int64) []byte {
	for _, p := range t.parts {
		dst = p.value.append(append(dst, p.before...), cycle)
	}
	return append(dst, t.tail...)
}

// Render returns the text for cycle.
func (t Template) Render(cycle int64) string {
	if t.Constant() {
		return t.tail
	}
	return string(t.Append(nil, cycle))
}

// Constant reports whether the text is the same in every cycle.
func (t Template) Constant() bool { return len(t.parts) == 0 }

// Escaped returns t with escape applied to the texts that its bindings yield, so that they stay text in a URL or in JSON.
func (t Template) Escaped(escape func(string) string) Template {
	t.parts = slices.Clone(t.parts)
	for i, p := range t.parts {
		escaped := &binding{steps: p.value.steps}
		for _, text := range p.value.texts {
			escaped.texts = append(escaped.texts, escape(text))
		}
		t.parts[i].value = escaped
	}
	return t
}

// InJSON escapes text for the inside of a JSON string.
func InJSON(text string) string {
	quoted := yamltree.Quote(text)
	return quoted[1 : len(quoted)-1]
}
