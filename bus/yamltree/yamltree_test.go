package yamltree

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestValuesStayAsWritten(t *testing.T) {
	for text, want := range map[string]string{
		"": `{}`,
		"{z: 1.10, a: 007, day: 2026-01-02, big: 12345678901234567890}": `{"z":1.10,"a":"007","day":"2026-01-02","big":12345678901234567890}`,
		`[True, ~, "true", .5, +1, .inf, "<a&b>"]`:                      `[true,null,"true",0.5,1,".inf","<a&b>"]`,
		"a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}":                         `{"a":{"x":1,"y":2},"b":{"y":3,"x":1}}`,
		"\ufeff---\r\n1: one\r\n---\r\n":                                `{"1":"one"}`,
	} {
		root, err := Read(strings.NewReader(text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := JSON(root); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 14 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	var wide strings.Builder
	for i := range maxKeys + 1 {
		fmt.Fprintf(&wide, "k%d:\n", i)
	}
	for _, tc := range []struct{ text, want string }{
		{strings.Repeat("#", maxBytes+1), "larger than the limit of 4 MiB"},
		{bomb, "aliases expanded"},
		{"a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a, ", 200) + "]", "aliases expanded"},
		{wide.String(), "more than 10000 keys"},
		{strings.Repeat("[", 40) + strings.Repeat("]", 40), "nested more than 32"},
		{"a: &a [*a]", "nested more than 32"},
		{"a: 1\na: 2", `line 2: "a" is already set on line 1`},
		{"a: 1\n---\nb: 2", "line 2: a second YAML document"},
		{"a: {{Hash()}}", "needs quotes"},
		{"password: *hunter2", "starts with * and names no anchor"},
		{"a: 1\npassword: !hunter2", "line 2: YAML takes a value that starts with !"},
		{"password: &hunter2", "starts with &"},
		{"env: {PORT:1}", "a space after its colon"},
		{"a: {<<: 1}", "merges only maps"},
		{"a: caf\xe9 au lait", "save the file as UTF-8"},
		{"a\x00:\x00 \x001\x00", "save the file as UTF-8"},
		{"a:\n\tb: 1", "not tabs"},
		{"```yaml\na: 1\n```", "remove the lines"},
		{"a: 1\nb:\u00a02\nc: 3", "no-break spaces"},
	} {
		if _, err := Read(strings.NewReader(tc.text)); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%.40q: got %v, want %q", tc.text, err, tc.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("a: &a {x: [1, .5, 007, ~, !!int z]}\nb: {<<: [*a], ? y : True}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if root, err := Read(strings.NewReader(text)); err == nil && !json.Valid([]byte(JSON(root))) {
			t.Errorf("not JSON: %s", JSON(root))
		}
	})
}
