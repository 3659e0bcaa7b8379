package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/soakctl/soakctl/bus/event"
)

// Night is a nightly's resolved settings.
type Night struct {
	// Workspace is where the rebuild runs, and Dir holds the dated folders. Both are absolute.
	Workspace, Dir string
	Rebuild        [][]string
	KeepDays       int
	OnFailure      []string
	// CommandSeconds limits each step of the rebuild, and OnFailure.
	CommandSeconds float64
	Legs           []NightLeg
}

// NightLeg is one soak of a night.
type NightLeg struct {
	Name    string
	Request Request
}

// Night resolves the request's nightly section. An error that comes with Dir
// set concerns the rest, and the night can still be marked as failed.
func (r Request) Night() (Night, error) {
	// Only the places are wanted here. A leg resolves its own gate, and reports a bad variable.
	ungated := r
	ungated.File, ungated.Flags = r.File.without("gate"), r.Flags.without("gate")
	res, err := ungated.resolver()
	if err != nil {
		return Night{}, err
	}
	place, err := variableLayer(NightDirVariable, "nightly.dir")
	if err != nil {
		return Night{}, err
	}
	defaults, ownLegs := preset("nightly"), r.File.at("nightly", "legs") != nil
	// Only in a cMCP checkout: `make clean` is not harmless elsewhere.
	cmcp := !ownLegs && len(glob(res.Workspace, "tests/soak/*")) > 0
	if cmcp {
		defaults = Merge(defaults, preset("night-cmcp"))
	}
	merged := Merge(defaults, r.File, place, r.Flags)
	s, err := merged.settings()
	if err != nil {
		return Night{}, err
	}
	night := Night{
		Workspace: res.Workspace, Dir: within(res.Workspace, res.placeholders().Replace(s.Nightly.Dir)),
		KeepDays: s.Nightly.KeepDays, OnFailure: res.words(s.Nightly.OnFailure), CommandSeconds: s.Nightly.CommandSeconds,
	}
	rebuild, err := rebuildWanted()
	for _, step := range s.Nightly.Rebuild {
		if words := res.words(step); rebuild && len(words) > 0 {
			night.Rebuild = append(night.Rebuild, words)
		}
	}
	if !ownLegs && !cmcp && !res.checkout && len(res.defined()) == 0 {
		return night, fmt.Errorf("%w: no soak file has nightly.legs or a client, and %s is no cMCP checkout, which has tests/soak", ErrNothingToSoak, res.Workspace)
	}
	var names []string
	for _, leg := range s.Nightly.Legs {
		names = append(names, leg.Name)
	}
	if len(names) == 0 || slices.Contains(names, "") {
		return night, errors.New("nightly.legs needs at least one leg, and each leg needs a name")
	}
	if night.CommandSeconds == 0 {
		night.CommandSeconds, err = 1, errors.New("nightly.commandSeconds must be more than 0")
	}
	if err := cmp.Or(err, checkNames("leg", names)); err != nil {
		return night, err
	}
	for i, node := range merged.at("nightly", "legs").Content {
		night.Legs = append(night.Legs, NightLeg{names[i], r.asLeg(names[i], Layer{node})})
	}
	return night, nil
}

// asLeg lays a leg's keys over the file's.
func (r Request) asLeg(name string, own Layer) Request {
	shared, flags := r.File, r.Flags
	if gate := Merge(shared, own, flags).at("gate"); gate == nil || gate.Value != string(event.Drift) {
		// A duration that all the legs share is meant for the drift ones.
		shared, flags = shared.without("durationSeconds"), flags.without("durationSeconds")
	}
	return Request{File: Merge(shared, own), Flags: flags, leg: name}
}

func (l Layer) without(name string) Layer {
	if l.node == nil {
		return l
	}
	rest := &yaml.Node{Kind: yaml.MappingNode}
	for key, value := range pairs(l.node) {
		if key.Value != name {
			rest.Content = append(rest.Content, key, value)
		}
	}
	return Layer{rest}
}

func rebuildWanted() (bool, error) {
	const name = "SOAK_NIGHTLY_REBUILD"
	value := strings.TrimSpace(os.Getenv(name))
	if value == "" {
		return true, nil
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value}
	err := checker{source: name}.check(node, reflect.TypeFor[bool](), field{path: "its value"})
	return node.Value == "true", err
}
