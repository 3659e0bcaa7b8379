package workload

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestSequencers(t *testing.T) {
	ops := []Op{{Ratio: 4}, {Ratio: 2}, {Ratio: 1}, {Ratio: 0}}
	for seq, want := range map[string]string{"bucket": "ABCABAA", "concat": "AAAABBC", "interval": "ABCAABA"} {
		sequence, err := Sequence(ops, seq)
		got := ""
		for _, op := range sequence {
			got += string(rune('A' + op))
		}
		if err != nil || got != want {
			t.Errorf("%s: got %s, %v", seq, got, err)
		}
	}
	for _, ops := range [][]Op{{{Ratio: 0}}, {{Ratio: 1}, {Ratio: 1 << 62}}} {
		if _, err := Sequence(ops, "bucket"); err == nil {
			t.Errorf("%v was taken", ops)
		}
	}
}

func compiled(t rapid.TB, text string) Template {
	t.Helper()
	bindings, err := ParseBindings(map[string]string{"id": "Identity(); Mod(10L);"})
	if err != nil {
		t.Fatal(err)
	}
	template, err := bindings.Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestTemplates(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "",
		"{cycle}-{id}.":                     "42-2.",
		`{"a":{"b":{id}},"c":{}}`:           `{"a":{"b":2},"c":{}}`,
		`\{id} {id}`:                        "{id} 2",
		`{"n":{{Mod(5)}}}`:                  `{"n":2}`,
		"{{WeightedStrings('a):b:1;c:0')}}": "a):b",
		"{{Mod(1); Hash()}}":                strconv.FormatUint(0xe220a8397b1dcdaf>>1, 10), // SplitMix64's first output
	} {
		if got := compiled(t, text).Render(42); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestHashRangeHasBothEndsAndNoMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low, width := rapid.Int64Range(-1e18, 1e18).Draw(t, "low"), rapid.Int64Range(1, 5).Draw(t, "width")
		template := compiled(t, fmt.Sprintf("{{HashRange(%d, %d)}}", low, low+width-1))
		seen := map[int64]bool{}
		for cycle := range int64(200) {
			n, _ := strconv.ParseInt(template.Render(cycle), 10, 64)
			seen[n] = true
		}
		if len(seen) != int(width) || !seen[low] || !seen[low+width-1] {
			t.Fatalf("saw %v", seen)
		}
	})
}

func TestWeightedStringsKeepTheirWeights(t *testing.T) {
	template, counts := compiled(t, "{{WeightedStrings('a:3;b:1')}}"), map[string]int{}
	for cycle := range int64(40_000) {
		counts[template.Render(cycle)]++
	}
	if len(counts) != 2 || counts["a"] < 29_600 || counts["a"] > 30_400 {
		t.Errorf("got %v", counts)
	}
}

func TestBadBindingsAreRefusedByName(t *testing.T) {
	for recipe, want := range map[string]string{
		"Hash(); ToString()":            `unknown function "ToString"`,
		"Mod(0)":                        "at least 1",
		"Mod()":                         "Mod(10)",
		"HashRange(5,1)":                "ends before",
		"WeightedStrings('a')":          "text:weight",
		"WeightedStrings('a:1');Mod(2)": "needs a number",
		"Hash":                          "cannot read",
		"":                              "cannot read",
	} {
		if _, err := ParseBindings(map[string]string{"x": recipe}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", recipe, err, want)
		}
	}
}

const shop = `params:
  threads: 2
bindings:
  id: Hash()
ops:
  read: GET /{id}
  write:
    ratio: 3
    headers: {A: b}
    body: |
      one
      two
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := File{
		Params: map[string]string{"threads": "2"}, Bindings: map[string]string{"id": "Hash()"},
		Ops: []Op{
			{"read", 1, map[string]string{Statement: "GET /{id}"}},
			{"write", 3, map[string]string{"headers": `{"A":"b"}`, "body": "one\ntwo\n"}},
		},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shop)
	for name, text := range map[string]string{
		"plain": shop, "mark": "\ufeff" + shop, "crlf": strings.ReplaceAll(shop, "\n", "\r\n"), "utf-16": utf16, "fenced": "\n---\n" + shop + "---\n",
	} {
		if got, err := Parse(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "key ops"},
		{"params: {a: b}", "no ops"},
		{"ops: a\nbinding: {}", `line 2: unknown key "binding"`},
		{"ops:\n  a: x\n  a: y", "already set on line 2"},
		{"ops: [{name: a}, {name: a}]", "two ops are named"},
		{"ops:\n  a: {ratio: many}", "ratio of op a"},
		{"ops:\n  a:\n    body: {id}", `write "{id}"`},
		{"ops: a\n---\nops: b", "second YAML document"},
		{"ops: &a [*a]", "nested more than"},
		{"ops: a\nparams: [b]", "line 2: params must be a map"},
	} {
		if _, err := Parse(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(shop)
	f.Add("ops: [\"{{HashRange(1,2); WeightedStrings('a:1;b:2')}}\", &x {stmt: y}, *x]")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse(strings.NewReader(text))
		if err != nil {
			return
		}
		if len(file.Ops) == 0 {
			t.Fatal("a workload without ops was taken")
		}
		bindings, _ := ParseBindings(file.Bindings)
		if template, err := bindings.Compile(file.Ops[0].Fields[Statement]); err == nil && template.Render(7) != string(template.Append(nil, 7)) {
			t.Fatal("one cycle gave two texts")
		}
	})
}
