package param

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind checks a parameter's value.
type Kind func(value string) error

// Of is the Kind that takes what parse takes.
func Of[T any](parse func(string) (T, error)) Kind {
	return func(value string) error {
		_, err := parse(value)
		return err
	}
}

// Between is the Kind of a count from low to high.
func Between(low, high int64) Kind {
	return func(value string) error {
		n, err := ParseCount(value)
		if err == nil && (n < low || n > high) {
			return fmt.Errorf("%s is out of range: use %d to %d", value, low, high)
		}
		return err
	}
}

// OneOf is the Kind of a choice.
func OneOf(choices ...string) Kind {
	return func(value string) error {
		if !slices.Contains(choices, value) {
			return fmt.Errorf("unknown value %q: use one of %s", value, strings.Join(choices, ", "))
		}
		return nil
	}
}

// Bool is the Kind of true and false.
func Bool(value string) error {
	if _, err := strconv.ParseBool(value); err != nil {
		return fmt.Errorf("%q is neither true nor false", value)
	}
	return nil
}

// Duration is the Kind of a length of time, zero included.
func Duration(value string) error { return Of(ParseDuration)(value) }

// Limit is the Kind of a length of time above zero.
func Limit(value string) error {
	d, err := ParseDuration(value)
	if err == nil && d == 0 {
		return errors.New("a time limit must be above zero")
	}
	return err
}

// ParseJSON reads a JSON map. A value that is not a string is kept as its JSON text.
// The error never quotes the text, which may hold a password.
func ParseJSON(text string) (Values, error) {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &raw); err != nil || raw == nil {
		return nil, errors.New(`not a JSON map: write it as {"name": "value", ...}`)
	}
	values := make(Values, len(raw))
	for name, value := range raw {
		var s string
		if json.Unmarshal(value, &s) != nil {
			s = string(bytes.TrimSpace(value))
		}
		values[name] = s
	}
	return values, nil
}
