package config

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Night is a nightly's resolved settings.
type Night struct {
	// Workspace is where the rebuild runs, and Dir holds the dated folders. Both are absolute.
	Workspace, Dir string
	Rebuild        [][]string
	KeepDays       int
	OnFailure      []string
	Legs           []NightLeg
}

// NightLeg is one soak of a night. Its plan is resolved when its turn comes,
// after the rebuild.
type NightLeg struct {
	Name    string
	Request Request
}

// Night resolves the request's nightly section. A file that has no legs gets cMCP's.
func (r Request) Night() (Night, error) {
	variables, err := environment()
	if err != nil {
		return Night{}, err
	}
	original := preset("nightly")
	own := r.File.at("nightly", "legs") != nil
	if own {
		// Another project's nightly has its own rebuild, or none.
		original.at("nightly", "rebuild").Content = nil
	}
	merged := Merge(original, r.File, variables, r.Flags)
	res, err := r.resolver()
	if err != nil {
		return Night{}, err
	}
	s, err := merged.settings()
	if err != nil {
		return Night{}, err
	}
	night := Night{
		Workspace: res.Workspace, Dir: within(res.Workspace, s.Nightly.Dir),
		KeepDays: s.Nightly.KeepDays, OnFailure: res.words(s.Nightly.OnFailure),
	}
	rebuild, err := rebuildWanted()
	if err != nil {
		return night, err
	}
	for _, step := range s.Nightly.Rebuild {
		if rebuild && len(step) > 0 {
			night.Rebuild = append(night.Rebuild, res.words(step))
		}
	}
	var names []string
	for i, node := range merged.at("nightly", "legs").Content {
		name := s.Nightly.Legs[i].Name
		names = append(names, name)
		night.Legs = append(night.Legs, NightLeg{name, Request{File: Merge(r.File, Layer{node}), Flags: r.Flags, leg: name}})
	}
	if len(names) == 0 || slices.Contains(names, "") {
		return night, errors.New("nightly.legs needs at least one leg, and each leg needs a name")
	}
	return night, checkNames("leg", names)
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
