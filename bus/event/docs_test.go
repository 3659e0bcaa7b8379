package event

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	manualPage = "../../docs/events.md"
	loadsPage  = "../../docs/loads.md"
)

// neverLogged are the fields that Plan.Public clears.
var neverLogged = []string{"managementUser", "managementPassword", "env"}

// fieldsOf gives a struct's JSON names, and the structs of this package that it holds.
func fieldsOf(object reflect.Type) (names []string, within []reflect.Type) {
	for _, field := range reflect.VisibleFields(object) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || slices.Contains(neverLogged, name) {
			continue
		}
		names = append(names, name)
		held := field.Type
		for held.Kind() == reflect.Pointer || held.Kind() == reflect.Slice || held.Kind() == reflect.Map {
			held = held.Elem()
		}
		if held.Kind() == reflect.Struct && held.PkgPath() == object.PkgPath() {
			within = append(within, held)
		}
	}
	slices.Sort(names)
	return names, within
}

// documentedFields gives the fields in each row of the page's tables of types
// and objects. A type's name keeps its backquotes, and an object's loses its spaces.
func documentedFields(page string) map[string][]string {
	_, tables, _ := strings.Cut(page, "## Types")
	tables, _, _ = strings.Cut(tables, "## Reading a log")
	rows := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| ([`a-z ]+) \\|[^|]*\\|([^|]*)\\|").FindAllStringSubmatch(tables, -1) {
		fields := regexp.MustCompile(`\w+`).FindAllString(row[2], -1)
		slices.Sort(fields)
		rows[strings.ReplaceAll(row[1], " ", "")] = fields
	}
	return rows
}

func TestTheManualHasEveryTypeAndField(t *testing.T) {
	page, err := os.ReadFile(manualPage)
	if err != nil {
		t.Fatal(err)
	}
	documented, described := documentedFields(string(page)), map[string]bool{}
	var check func(name string, object reflect.Type)
	check = func(name string, object reflect.Type) {
		described[name] = true
		fields, within := fieldsOf(object)
		if listed, ok := documented[name]; !ok || !slices.Equal(listed, fields) {
			t.Errorf("%s lists %v for %s, which has %v", manualPage, listed, name, fields)
		}
		for _, held := range within {
			check(strings.ToLower(held.Name()), held)
		}
	}
	for _, payload := range Payloads {
		check("`"+string(payload.Type())+"`", reflect.TypeOf(payload).Elem())
	}
	for name := range documented {
		if !described[name] {
			t.Errorf("%s describes %s, which no event has", manualPage, name)
		}
	}
}

func TestTheManualHasTheEnvelopeAndTheSampleLine(t *testing.T) {
	for path, object := range map[string]reflect.Type{manualPage: reflect.TypeFor[Event](), loadsPage: reflect.TypeFor[Sample]()} {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		fields, _ := fieldsOf(object)
		for _, field := range fields {
			if !regexp.MustCompile("(?m)^\\| [^|]*`" + field + "`[^|]*\\|[^|]*\\|$").Match(page) {
				t.Errorf("%s has no row for %s", path, field)
			}
		}
	}
}
