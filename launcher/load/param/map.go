// Package param holds an activity's parameters: an observable, thread-safe map
// of strings with typed getters. It reads and writes no events.
package param

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Spec declares one parameter.
type Spec struct {
	Name    string
	Also    []string // other names that it answers to
	Default string
	Kind    Kind // nil takes any text
	Live    bool // it may change while the activity runs
	Help    string
}

// Values are parameters as a user gave them.
type Values map[string]string

// Map holds checked parameters. Every value has passed its Kind, which is why
// the getters return no error; an absent value reads as zero.
type Map struct {
	specs []Spec

	changing  sync.Mutex // observers see changes one at a time, in order
	observers []func(name string)

	mu     sync.RWMutex
	values Values
}

// New checks layers of values against specs. A later layer overrides an earlier one.
func New(specs []Spec, layers ...Values) (*Map, error) {
	m := &Map{specs: specs, values: Values{}}
	for _, layer := range layers {
		checked, err := m.check(layer)
		if err != nil {
			return nil, err
		}
		maps.Copy(m.values, checked)
	}
	return m, nil
}

func (m *Map) spec(name string) (Spec, bool) {
	for _, s := range m.specs {
		if s.Name == name || slices.Contains(s.Also, name) {
			return s, true
		}
	}
	return Spec{}, false
}

// check returns given under the parameters' main names.
func (m *Map) check(given Values) (Values, error) {
	checked := Values{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		spec, ok := m.spec(name)
		if !ok {
			return nil, fmt.Errorf("unknown parameter %q: use one of %s", name, m.names(false))
		}
		if _, twice := checked[spec.Name]; twice {
			return nil, fmt.Errorf("parameter %s is given twice, under two of its names", spec.Name)
		}
		if spec.Kind != nil {
			if err := spec.Kind(given[name]); err != nil {
				return nil, fmt.Errorf("parameter %s: %w", name, err)
			}
		}
		checked[spec.Name] = given[name]
	}
	return checked, nil
}

func (m *Map) names(onlyLive bool) string {
	var names []string
	for _, s := range m.specs {
		if s.Live || !onlyLive {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// CheckChanges returns changes as Set would apply them, or the reason that Set would refuse them.
func (m *Map) CheckChanges(changes Values) (Values, error) {
	checked, err := m.check(changes)
	if err != nil {
		return nil, err
	}
	for name := range checked {
		if spec, _ := m.spec(name); !spec.Live {
			return nil, fmt.Errorf("parameter %s cannot change while the activity runs: these can: %s", name, m.names(true))
		}
	}
	return checked, nil
}

// Set changes live parameters, all or none, and tells the observers.
func (m *Map) Set(changes Values) error {
	checked, err := m.CheckChanges(changes)
	if err != nil {
		return err
	}
	m.changing.Lock()
	defer m.changing.Unlock()
	m.mu.Lock()
	maps.Copy(m.values, checked)
	m.mu.Unlock()
	for name := range checked {
		for _, observe := range m.observers {
			observe(name)
		}
	}
	return nil
}

// Observe calls f after each change, with the parameter's main name. f may read the map, but not change it.
func (m *Map) Observe(f func(name string)) {
	m.changing.Lock()
	defer m.changing.Unlock()
	m.observers = append(m.observers, f)
}

// Has reports whether name was given a value.
func (m *Map) Has(name string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	_, ok := m.values[name]
	return ok
}

// String returns the value of name, or its default.
func (m *Map) String(name string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if v, ok := m.values[name]; ok {
		return v
	}
	spec, _ := m.spec(name)
	return spec.Default
}

// Get returns the value of name as parse reads it. The parameter's Kind must be Of(parse), or stricter.
func Get[T any](m *Map, name string, parse func(string) (T, error)) T {
	v, _ := parse(m.String(name))
	return v
}

// Count returns a parameter of kind Between.
func (m *Map) Count(name string) int64 { return Get(m, name, ParseCount) }

// Duration returns a parameter of kind Duration or Limit.
func (m *Map) Duration(name string) time.Duration { return Get(m, name, ParseDuration) }

// Bool returns a parameter of kind Bool.
func (m *Map) Bool(name string) bool { return Get(m, name, strconv.ParseBool) }
