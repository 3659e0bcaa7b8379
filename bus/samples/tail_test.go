package samples

import (
	"slices"
	"strings"
	"testing"

	"github.com/soakctl/soakctl/bus/event"
)

const secret = "SESAME-SESAME\nSESAME"

var redact = event.NewRedactor([]string{secret}).Redact

func TestTail(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		offset int64
		want   []string
	}{
		"the last lines":     {"a\nb\r\n\n  c \nd", 0, []string{"b", "  c", "d"}},
		"since the offset":   {"old\nnew\n", 4, []string{"new"}},
		"nothing since":      {"old\n", 4, nil},
		"truncated since":    {"new\n", 400, []string{"new"}},
		"bytes and a secret": {"\x00\xff " + secret + "\n", 0, []string{"\ufffd ***"}},
		"a long line":        {"x" + strings.Repeat("é", MaxTailLine), 0, []string{"x" + strings.Repeat("é", MaxTailLine/2-1) + "…"}},
	} {
		o := newOutput(t)
		o.print(c.text)
		if got, err := Tail(o.path, c.offset, 3, redact); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, c.want)
		}
	}
}

func TestNoCutLeavesPartOfASecret(t *testing.T) {
	for shift := range len(secret) {
		o := newOutput(t)
		// One secret lies across the start of the window, and one across the end of a kept line.
		end := "\n" + strings.Repeat(".", MaxTailLine-shift) + secret
		o.print("." + secret + strings.Repeat(".", tailWindow-shift-len(end)) + end)
		got, err := Tail(o.path, 0, 10, redact)
		if err != nil || len(got) != 2 || strings.ContainsAny(strings.Join(got, ""), secret) {
			t.Fatalf("got %q, %v", got, err)
		}
	}
}
