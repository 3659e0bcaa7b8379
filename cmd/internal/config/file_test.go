package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func TestBadFilesNameTheCause(t *testing.T) {
	for name, tc := range map[string]struct{ text, want string }{
		"unknown key":         {"cycles: 3\ncylceSeconds: 1\n", `line 2: unknown key "cylceSeconds" in the file; the nearest known key is "cycleSeconds"`},
		"flag's spelling":     {"warmup: 3\n", `nearest known key is "warmupSeconds"`},
		"nested unknown key":  {"launch:\n  a:\n    comand: [x]\n", `line 3: unknown key "comand" in launch.a; the nearest known key is "command"`},
		"leg in a leg":        {"nightly:\n  legs:\n    - nightly: {}\n", `unknown key "nightly" in nightly.legs[0]`},
		"word for a number":   {"cycles: many\n", `line 1: cycles must be a number`},
		"unit on a number":    {"cycleSeconds: 15s\n", `not "15s"`},
		"decimal comma":       {"cycleSeconds: 1,5\n", `not "1,5"`},
		"negative":            {"allowances: {threads: -1}\n", "allowances.threads must not be negative"},
		"fraction of a count": {"cycles: 2.5\n", "must be a whole number"},
		"infinite":            {"cycleSeconds: inf\n", "must be at most"},
		"not a number":        {"cycleSeconds: nan\n", "must be a number"},
		"list for a map":      {"launch: [a]\n", "launch must be a map of keys and values, not a list"},
		"map for a list":      {"clients: {a: 1}\n", "clients must be a list, not a map"},
		"number for words":    {"faultCommand: 7\n", "faultCommand must be a list"},
		"bad switch":          {"keep: maybe\n", "keep must be true or false"},
		"bad choice":          {"faults: [reset, blackhoel]\n", `the nearest choice is "blackhole"`},
		"doubled key":         {"cycles: 1\ncycles: 2\n", `line 2: "cycles" is already set on line 1`},
		"two documents":       {"cycles: 1\n---\ncycles: 2\n", "a second YAML document"},
		"shell operator":      {"faultCommand: a && b\n", "no shell runs it"},
		"tab":                 {"launch:\n\ta: {}\n", "spaces, not tabs"},
		"bare placeholder":    {"faultCommand: [x, ${broker}]\n", "needs quotes"},
		"deep":                {"launch: " + strings.Repeat("[", 40) + strings.Repeat("]", 40), "nested more than 32"},
		"not a map":           {"just words\n", "the file must be a map"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse("soak.yaml", []byte(tc.text))
			if err == nil || !strings.Contains(err.Error(), tc.want) || !strings.HasPrefix(err.Error(), "soak.yaml: ") {
				t.Errorf("got %v, want an error with %q", err, tc.want)
			}
		})
	}
}

func TestAnErrorDoesNotQuoteAPassword(t *testing.T) {
	_, err := Parse("soak.yaml", []byte("cycles: amqp://me:hunter22@host\n"))
	if err == nil || strings.Contains(err.Error(), "hunter22") {
		t.Errorf("got %v", err)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "cycles: 10\nkeep: true\nfaults: [reset, close]\nlaunch:\n  a:\n    command: [run, \"007\", \"1.10\", \"true\", two words]\n    env: {N: \"1\"}\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := settingsOfText(t, clean)
	for name, text := range map[string]string{
		"byte-order mark":   "\ufeff" + clean,
		"UTF-16":            wide,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"loose spacing":     "\n---\n" + strings.ReplaceAll(clean, "\n", "  \n\n") + "---\n",
		"unquoted":          strings.ReplaceAll(clean, `"`, ""),
		"leading zero":      strings.Replace(clean, "cycles: 10", "cycles: 010", 1),
		"quoted number":     strings.Replace(clean, "cycles: 10", `cycles: "10"`, 1),
		"yes":               strings.Replace(clean, "keep: true", "keep: Yes", 1),
		"list in a line":    strings.Replace(clean, "[reset, close]", "Reset, close", 1),
		"command in a line": strings.Replace(clean, `[run, "007", "1.10", "true", two words]`, `run 007 1.10 true 'two words'`, 1),
		"empty key":         clean + "allowances:\nbroker:\n",
		"merge key":         strings.Replace(clean, `env: {N: "1"}`, `<<: {env: {N: 1}, command: [other]}`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, settingsOfText(t, text)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add("cycles: 3\nlaunch:\n  a: &a {command: x y, activity: {k: [1, {b: ~}]}}\n  b: {<<: *a}\n")
	f.Add("nightly: {legs: [{name: a, gate: drift}]}\nknownUpstream: [{client: a, factor: 2}]")
	f.Fuzz(func(t *testing.T, text string) {
		layer, err := Parse("fuzz", []byte(text))
		if err != nil {
			return
		}
		if _, err := Merge(preset("defaults"), preset("acemq"), layer).settings(); err != nil {
			t.Errorf("a file that passed the checks does not decode: %v", err)
		}
	})
}

func settingsOfText(t *testing.T, text string) Settings {
	t.Helper()
	s, err := parsed(t, text).settings()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func parsed(t *testing.T, text string) Layer {
	t.Helper()
	layer, err := Parse("soak.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return layer
}
