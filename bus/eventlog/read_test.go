package eventlog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/soakctl/soakctl/bus/event"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func line(seq int, kind, data string) string {
	return fmt.Sprintf(`{"v":1,"seq":%d,"run":"r","at":"2026-01-02T03:04:05Z","elapsed":1,"type":%q,"source":"conductor","data":%s}`+"\n", seq, kind, data)
}

func notice(seq int) string { return line(seq, "notice", `{"message":"é"}`) }

var plan = line(1, "plan", `{"clients":[{"name":"a"}]}`)

func collect(events *[]event.Event) func(event.Event) error {
	return func(e event.Event) error {
		*events = append(*events, e)
		return nil
	}
}

func seqs(events []event.Event) []uint64 {
	var numbers []uint64
	for _, e := range events {
		numbers = append(numbers, e.Seq)
	}
	return numbers
}

// savedAs has the ways in which editors save any text.
var savedAs = map[string]func(string) string{
	"a byte-order mark": func(s string) string { return "\ufeff" + s },
	"CRLF":              strings.NewReplacer("\n", "\r\n").Replace,
	"blank lines":       func(s string) string { return "\n" + strings.ReplaceAll(s, "\n", "\n \n") },
	"trailing spaces":   strings.NewReplacer("\n", "  \n").Replace,
	"no last newline":   func(s string) string { return strings.TrimSuffix(s, "\n") },
	"UTF-16LE":          func(s string) string { return utf16(unicode.LittleEndian, s) },
	"UTF-16BE":          func(s string) string { return utf16(unicode.BigEndian, s) },
}

func utf16(order unicode.Endianness, s string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
	return encoded
}

func TestALogAsPeopleSaveIt(t *testing.T) {
	clean := plan + notice(2) + notice(3)
	var want []event.Event
	must(t, Read(save(t, "log", clean), collect(&want)))
	for name, change := range savedAs {
		var got []event.Event
		if err := Read(save(t, "log", change(clean)), collect(&got)); err != nil || len(got) != 3 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

var logs = map[string]struct {
	text string
	want []uint64
	err  string
}{
	"an unknown type":          {plan + line(2, "weather", `[1]`) + notice(3), []uint64{1, 3}, ""},
	"a torn line":              {plan + notice(2)[:50], []uint64{1}, ""},
	"a torn line, saved again": {plan + notice(2)[:50] + "\r\n\n", []uint64{1}, ""},
	"zeros after a power cut":  {plan + notice(2)[:50] + "\x00\x00\x00", []uint64{1}, ""},
	"a torn line in mid-log":   {plan + "\n" + notice(2)[:50] + "\n" + notice(3), []uint64{1}, "line 3: damaged event"},
	"a whole, damaged end":     {plan + strings.Replace(notice(2), "\n", ",\n", 1), []uint64{1}, "line 2: damaged event"},
	"a wrong type":             {plan + line(2, "close", `{"cycle":"1"}`), []uint64{1}, "data.cycle cannot be a JSON string"},
	"a gap":                    {plan + notice(2) + notice(4), []uint64{1, 2}, "line 3: a gap in seq, which is 4 where 3 is due"},
	"a repeat":                 {plan + notice(2) + notice(2), []uint64{1, 2}, "line 3: seq is 2 where 3 is due"},
	"an endless run":           {plan + strings.Replace(notice(2), `"elapsed":1`, `"elapsed":1e308`, 1), []uint64{1}, "line 2: elapsed is 1e+308"},
	"no seq":                   {plan + notice(0), []uint64{1}, `line 2: the event has no "seq"`},
	"another run":              {plan + strings.Replace(notice(2), `"r"`, `"s"`, 1), []uint64{1}, `line 2: this event is of run "s"`},
	"a newer last line":        {plan + `{"v":2}`, []uint64{1}, "line 2: it has format version 2"},
	"no plan":                  {notice(1), nil, "line 1: a log begins with the run's plan"},
	"a doubled client":         {line(1, "plan", `{"clients":[{"name":"a"},{"name":"a"}]}`), nil, "line 1: client 2 of the plan"},
	"a torn plan":              {plan[:50], nil, "line 1: not the first line of an event log"},
	"other text":               {"# Soak\n\n**PASSED**\n", nil, "line 1: not the first line of an event log"},
	"nothing":                  {"\n", nil, "is empty"},
}

func TestReadingRules(t *testing.T) {
	for name, c := range logs {
		var got []event.Event
		err := Read(save(t, "log", c.text), collect(&got))
		if !slices.Equal(seqs(got), c.want) || (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%s: got %v and %v, want %v and %q", name, seqs(got), err, c.want, c.err)
		}
	}
}

func TestALongLogKeepsItsOrderAndLineNumbers(t *testing.T) {
	const n = 4 * blocksAhead * blockLines
	var text strings.Builder
	text.WriteString(plan)
	message := func(seq int) string {
		if seq%5000 == 0 {
			return strings.Repeat("x", 3*blocksAhead*blockSize)
		}
		return fmt.Sprint(seq)
	}
	for seq := 2; seq <= n; seq++ {
		text.WriteString(line(seq, "notice", `{"message":"`+message(seq)+`"}`))
	}
	path := save(t, "log", text.String()+notice(n+2))
	var got []event.Event
	if failure, ok := errors.AsType[*LineError](Read(path, collect(&got))); !ok || failure.Line != n+1 || len(got) != n {
		t.Fatalf("%d events, then %v", len(got), failure)
	}
	for i, e := range got[1:] {
		if e.Data.(*event.Notice).Message != message(i+2) {
			t.Fatalf("event %d is %.80v", i+2, e.Data)
		}
	}
	enough := errors.New("enough")
	if err := Read(path, func(event.Event) error { return enough }); !errors.Is(err, enough) {
		t.Errorf("the function's error came back as %v", err)
	}
}

func TestALineOverTheLimitIsRefused(t *testing.T) {
	path := save(t, "log", plan+"{")
	must(t, os.Truncate(path, 4*MaxLine))
	if err := Read(path, collect(new([]event.Event))); !strings.Contains(fmt.Sprint(err), "line 2: longer than the limit of 32 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestFollowWaitsForWholeLinesUntilTheEnd(t *testing.T) {
	path := save(t, "log", plan+notice(2)+notice(3)[:50])
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer file.Close()
	writes := []string{notice(3)[50:] + line(4, "weather", "{}"), line(5, "end", `{"outcome":"PASSED"}`), ""}
	var got []event.Event
	must(t, Follow(t.Context(), path, 1, func(e event.Event) error {
		got = append(got, e)
		_, err := file.WriteString(writes[len(got)-1])
		return err
	}))
	if !slices.Equal(seqs(got), []uint64{2, 3, 5}) {
		t.Errorf("got %v", seqs(got))
	}
	must(t, Follow(t.Context(), path, 5, func(e event.Event) error { return fmt.Errorf("event %d came again", e.Seq) }))
}

func TestFollowEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	left := errors.New("the viewer left")
	err := Follow(ctx, save(t, "log", plan+notice(2)[:50]), 0, func(event.Event) error {
		cancel(left)
		return nil
	})
	if !errors.Is(err, left) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range logs {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, log string) {
		var got []event.Event
		err := read(t.Context(), "log", decodeBlocks(t.Context(), text(strings.NewReader(log)), 2), collect(&got))
		if err == nil && (len(got) == 0 || got[0].Type != "plan") || !slices.IsSorted(seqs(got)) {
			t.Fatalf("accepted %v", got)
		}
	})
}
