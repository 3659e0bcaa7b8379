package samples

import (
	"bytes"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
)

// csvColumns is the number of columns in cMCP's CSV.
const csvColumns = 10

// separators are a spreadsheet's too. A comma comes last, as beside the others it is a decimal sign.
const separators = "\t;,"

// looksLikeRecord reports whether the line may be that CSV's header or one of its rows.
func looksLikeRecord(line []byte) bool {
	return hasColumns(line) && (len(bytes.Trim(line, "0123456789-. "+separators)) == 0 || bytes.Contains(bytes.ToLower(line), []byte("elapsed_s")))
}

func hasColumns(text []byte) bool { return separatorOf(text) != "" }

func separatorOf(text []byte) string {
	for i := range len(separators) {
		if bytes.Count(text, []byte{separators[i]}) >= csvColumns-1 {
			return separators[i : i+1]
		}
	}
	return ""
}

// table turns the rows of cMCP's CSV into samples. Rows count only after their
// header, as any program might print ten numbers.
type table struct {
	columns []string
	last    []byte
	elapsed float64
	calls   int64
}

func (t *table) add(record []byte) (event.Sample, bool) {
	fields := strings.Split(strings.ToLower(strings.ReplaceAll(string(record), " ", "")), separatorOf(record))
	if slices.Contains(fields, "elapsed_s") && slices.Contains(fields, "calls") {
		*t = table{columns: fields, calls: t.calls}
		return event.Sample{}, false
	}
	if len(fields) != len(t.columns) {
		return event.Sample{}, false
	}
	field := func(name string) value {
		if i := slices.Index(t.columns, name); i >= 0 {
			return value(strings.Replace(fields[i], ",", ".", 1))
		}
		return nil
	}
	elapsed, calls := field("elapsed_s").amount(), field("calls").count()
	// A row comes twice when the file is cut down to its last lines.
	if elapsed == nil || calls == nil || *elapsed < t.elapsed || bytes.Equal(record, t.last) || t.calls+*calls < 0 {
		return event.Sample{}, false
	}
	sample := event.Sample{Published: new(t.calls + *calls)}
	if window := *elapsed - t.elapsed; window > 0 {
		sample.PublishRate = new(float64(*calls) / window)
	}
	// A window without calls has no latency, though the driver prints 0.
	if *calls > 0 {
		sample.P50Ms, sample.P99Ms = milliseconds(field("p50_us")), milliseconds(field("p99_us"))
	}
	t.last, t.elapsed, t.calls = record, *elapsed, *sample.Published
	return sample, true
}

func milliseconds(microseconds value) *float64 {
	if us := microseconds.amount(); us != nil {
		return new(*us / 1000)
	}
	return nil
}
