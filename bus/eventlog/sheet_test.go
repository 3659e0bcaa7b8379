package eventlog

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// rewrite saves a table again with its rows changed, and another separator.
func rewrite(separator string, change func(cells []string) []string) func(string) string {
	return func(table string) string {
		var out strings.Builder
		for row := range strings.Lines(table) {
			out.WriteString(strings.Join(change(strings.Fields(strings.ReplaceAll(row, ",", " "))), separator) + "\n")
		}
		return out.String()
	}
}

func eachCell(change func(string) string) func([]string) []string {
	return func(cells []string) []string {
		for i, cell := range cells {
			cells[i] = change(cell)
		}
		return cells
	}
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	ways := map[string]func(string) string{
		"CR":           strings.NewReplacer("\n", "\r").Replace,
		"a title":      func(s string) string { return "sep=;\nTuesday's \"soak\n;;;\n" + s + "# done\n" },
		"header case":  func(s string) string { return strings.ToUpper(s[:30]) + s[30:] },
		"commas":       rewrite(", ", slices.Clone),
		"semicolons":   rewrite(";", slices.Clone),
		"aligned":      rewrite("   ", slices.Clone),
		"reversed":     rewrite("\t", func(cells []string) []string { slices.Reverse(cells); return cells }),
		"more columns": rewrite(";", func(cells []string) []string { return append(cells, "note", "", "") }),
		"quotes":       rewrite(",", eachCell(func(cell string) string { return `"` + cell + `"` })),
		"decimals": rewrite(";", eachCell(func(cell string) string {
			if cell[0] <= '9' {
				return cell + ",00"
			}
			return cell
		})),
	}
	maps.Copy(ways, savedAs)
	for _, clean := range []string{tsv, cMCP} {
		want, err := imported(t, "x.txt", clean, closes)
		must(t, err)
		for name, change := range ways {
			counts := closes
			if savedAs[name] != nil {
				counts = change(closes)
			}
			got, err := imported(t, "x.txt", change(clean), counts)
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if diff := cmp.Diff(story(t, want), story(t, got)); diff != "" {
				t.Errorf("%s: %s", name, diff)
			}
		}
	}
}

func TestAnAmbiguousTableNamesTheLineAndTheCause(t *testing.T) {
	header, _, _ := strings.Cut(tsv, "\n")
	for _, c := range []struct{ table, old, changed, want string }{
		{tsv, "4000", "4,000", `line 3: rss_kb is "4,000"`},
		{tsv, "4000", "4.000", `line 3: rss_kb is "4.000"`},
		{tsv, "4000", "-2", "line 3: rss_kb is -2"},
		{tsv, "4000", "99999999999999999999", "line 3: rss_kb is 99999999999999999999"},
		{tsv, "1767225600", "1.77E+09", `line 2: epoch is "1.77E+09"`},
		{tsv, "1767225600", "1767225600000", "line 2: epoch is \"1767225600000\": it must be a time in whole seconds"},
		{tsv, "1767225720", "1767225620", "line 10: epoch goes back from 1767225660 to 1767225620"},
		{tsv, "final", "last", `line 10: phase is "last"`},
		{tsv, "final", "baseline", "line 10: a baseline row follows a cycling row"},
		{tsv, "baseline", "final", "line 2: the first row is of the final phase"},
		{tsv, "ruby", "\x1b[31mruby", "line 3: lang is"},
		{tsv, "ruby", `"ruby`, "line 3: a quotation mark"},
		{tsv, "ruby", strings.Repeat("r", MaxRow), "line 3: longer than the limit of 64 KiB"},
		{tsv, "\t99\t98\t1\n", "\t9", "line 10: 7 cells where the header has 9"},
		{tsv, "fds", "files", "line 1: the header lacks fds"},
		{tsv, "connections", "connections\tFDs", "line 1: the header has two columns called fds"},
		{tsv + tsv, "", "", "line 11: a second header"},
		{header, "", "", "no rows follow the header"},
		{cMCP, "2000", "2,000", "line 2: 11 cells where the header has 10"},
		{cMCP, "\n10", "\n#DIV/0!", `line 3: elapsed_s is "#DIV/0!"`},
	} {
		events, err := imported(t, "x.tsv", strings.Replace(c.table, c.old, c.changed, 1), closes)
		if len(events) > 0 || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%.20q: %d events and %v, want %q", c.changed, len(events), err, c.want)
		}
	}
	if _, err := imported(t, "x.tsv", tsv, "1\n\n2 3\n"); !strings.Contains(fmt.Sprint(err), `x.closes, line 3: the count of connections is "2 3"`) {
		t.Errorf("got %v", err)
	}
}

func TestLimitsOfARecording(t *testing.T) {
	var crowd strings.Builder
	for i := range MaxClients {
		fmt.Fprintf(&crowd, "1767225720\tfinal\tc%d\t1\t1\t1\t1\t1\t1\n", i)
	}
	_, clients := imported(t, "x.tsv", tsv+crowd.String(), closes)
	_, cycles := imported(t, "x.tsv", tsv, strings.Repeat("0\n", MaxCycles+1))
	huge := save(t, "x.csv", cMCP)
	must(t, os.Truncate(huge, MaxRecording+1))
	_, size := OriginOf(huge)
	for want, err := range map[string]error{"limit of 10000 clients": clients, "limit of 1000000 cycles": cycles, "is 1024 MiB": size} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
