package workload

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/launcher/load/param"
)

// Header is one HTTP header, with a template as its value.
type Header struct {
	Name  string
	Value Template
}

// Token matches the name of an HTTP header or method.
var Token = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")

// Headers compiles a JSON map, or lines of "Name: value". An error never quotes a value, which may be a secret.
func (bs Bindings) Headers(text string) ([]Header, error) {
	values, err := param.ParseJSON(text)
	if err != nil {
		values = param.Values{}
		for line := range strings.Lines(strings.TrimSpace(text)) {
			name, value, ok := strings.Cut(line, ":")
			if !ok {
				return nil, errors.New(`write headers as a map, or as lines of "Name: value"`)
			}
			values[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	var headers []Header
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !Token.MatchString(name) {
			return nil, errors.New("a header's name is empty, or has a space or a separator in it")
		}
		value, err := bs.Compile(values[name])
		if err != nil {
			return nil, fmt.Errorf("header %s: %w", name, err)
		}
		if strings.ContainsAny(values[name], "\r\n\x00") {
			return nil, fmt.Errorf("header %s has a line break in it", name)
		}
		headers = append(headers, Header{name, value})
	}
	return headers, nil
}
