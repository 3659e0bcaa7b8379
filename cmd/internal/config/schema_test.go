package config

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"gopkg.in/yaml.v3"
)

const schemaPath = "../../../docs/soak.schema.json"

var update = flag.Bool("update", false, "write the published schema again")

// schemaOf describes the forms that editors should offer. The checker also forgives a few more.
func schemaOf(t reflect.Type, oneOf []string) *jsonschema.Schema {
	scalars := []string{"string", "number", "boolean"}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), oneOf)
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Int:
		return &jsonschema.Schema{Type: "integer", Minimum: new(0.0)}
	case reflect.Float64:
		return &jsonschema.Schema{Type: "number", Minimum: new(0.0)}
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: schemaOf(t.Elem(), nil)}
	case reflect.Slice:
		if t == reflect.TypeFor[Names]() || t == reflect.TypeFor[Words]() {
			return &jsonschema.Schema{Types: []string{"array", "string"}, Items: schemaOf(t.Elem(), oneOf)}
		}
		return &jsonschema.Schema{Type: "array", Items: schemaOf(t.Elem(), oneOf)}
	case reflect.Struct:
		s := &jsonschema.Schema{
			Type: "object", Properties: map[string]*jsonschema.Schema{},
			AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
		}
		for key, declared := range keysOf(t) {
			if t == reflect.TypeFor[Leg]() && key != "name" {
				s.Properties[key] = &jsonschema.Schema{Ref: "#/properties/" + key}
				continue
			}
			s.Properties[key] = schemaOf(declared.Type, choices(declared))
			s.Properties[key].Description = declared.Tag.Get("doc")
		}
		return s
	}
	if t == reflect.TypeFor[Value]() {
		return &jsonschema.Schema{Types: append(scalars, "array", "object")}
	}
	s := &jsonschema.Schema{Types: scalars}
	for _, choice := range oneOf {
		s.Types, s.Enum = nil, append(s.Enum, choice)
	}
	return s
}

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	schema := schemaOf(reflect.TypeFor[Settings](), nil)
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "soakctl soak file"
	want, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(schemaPath, append(want, '\n'), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(schemaPath); err != nil || !bytes.Equal(bytes.TrimSpace(got), want) {
		t.Errorf("%s is out of date (%v): run this test with -update", schemaPath, err)
	}
}

func TestTheSchemaAgreesWithTheChecker(t *testing.T) {
	schema, err := schemaOf(reflect.TypeFor[Settings](), nil).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	good := map[string]bool{"cycels: 1": false, "cycles: -1": false, "gate: other": false, "nightly: {legs: [{cycles: x}]}": false}
	for _, pattern := range []string{"presets/*.yaml", "../../soakctl/*.yaml", "../../../deploy/examples/*.yaml"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			good[string(text)] = true
		}
	}
	for text, want := range good {
		var document map[string]any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		_, checked := Parse("file", []byte(text))
		if validated := schema.Validate(document); (validated == nil) != want || (checked == nil) != want {
			t.Errorf("schema: %v; checker: %v; for\n%s", validated, checked, text)
		}
	}
}

func TestTheManualHasEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/soak-file.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range []reflect.Type{reflect.TypeFor[Settings](), reflect.TypeFor[Launch](), reflect.TypeFor[Allowances](), reflect.TypeFor[Known]()} {
		for _, key := range slices.Sorted(maps.Keys(keysOf(section))) {
			if !strings.Contains(string(manual), key+"`") {
				t.Errorf("docs/soak-file.md does not describe %s", key)
			}
		}
	}
}
