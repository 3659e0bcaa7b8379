package samples

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/soakctl/soakctl/bus/event"
)

const (
	// MaxGauges is the most gauges kept of one sample: the first by name.
	MaxGauges = 32
	// MaxGaugeName is the length in bytes of the longest name that a gauge may have.
	MaxGaugeName = 128
)

// value is one JSON value, so that an odd one spoils only itself.
type value []byte

// UnmarshalJSON keeps the text, without any quotes around it.
func (v *value) UnmarshalJSON(text []byte) error {
	*v = append((*v)[:0], bytes.Trim(text, `"`)...)
	return nil
}

type sampleLine struct {
	At            value `json:"at"`
	Published     value `json:"published"`
	Consumed      value `json:"consumed"`
	Failed        value `json:"failed"`
	PublishRate   value `json:"publishRate"`
	ConsumeRate   value `json:"consumeRate"`
	P50Ms         value `json:"p50Ms"`
	P99Ms         value `json:"p99Ms"`
	EndToEndP99Ms value `json:"endToEndP99Ms"`
	Gauges        value `json:"gauges"`
}

// namesCounter looks for a counter as a key, and so passes over a log line whose
// message is "published". It leaves out the first letters, which some serializers capitalise.
func namesCounter(text []byte) bool {
	for _, name := range []string{`ublished"`, `onsumed"`} {
		for rest, found := text, true; found; {
			if _, rest, found = bytes.Cut(rest, []byte(name)); bytes.HasPrefix(bytes.TrimLeft(rest, " \t"), []byte(":")) {
				return true
			}
		}
	}
	return false
}

func looksLikeSample(line []byte) bool { return len(line) > 0 && line[0] == '{' && namesCounter(line) }

// notJSONNumber matches what loads print for a number and JSON forbids: NaN,
// an infinity, and a locale's decimal comma.
var notJSONNumber = regexp.MustCompile(`(?i)":\s*[-+]?(nan|inf(inity)?|∞|\d+(,\d+)+(\.\d+)?)`)

func parseSample(text []byte) (event.Sample, bool) {
	var line sampleLine
	if json.Unmarshal(text, &line) != nil && json.Unmarshal(notJSONNumber.ReplaceAll(text, []byte(`":null`)), &line) != nil {
		return event.Sample{}, false
	}
	sample := event.Sample{
		At:          line.At.time(),
		Published:   line.Published.count(),
		Consumed:    line.Consumed.count(),
		Failed:      line.Failed.count(),
		PublishRate: line.PublishRate.amount(),
		ConsumeRate: line.ConsumeRate.amount(),
		P50Ms:       line.P50Ms.amount(),
		P99Ms:       line.P99Ms.amount(),
		Gauges:      line.Gauges.gauges(),
	}
	if sample.P99Ms == nil {
		sample.P99Ms = line.EndToEndP99Ms.amount()
	}
	return sample, sample.Published != nil || sample.Consumed != nil
}

func (v value) number() (float64, bool) {
	if len(v) == 0 {
		return 0, false
	}
	n, err := strconv.ParseFloat(string(v), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

// amount is a number that is not negative, as -1 is a common mark for "unknown".
func (v value) amount() *float64 {
	if n, ok := v.number(); ok && n >= 0 {
		return &n
	}
	return nil
}

// count is a whole amount, however it is written: 1000, 1000.0 or 1e3.
func (v value) count() *int64 {
	if n, err := strconv.ParseInt(string(v), 10, 64); err == nil && n >= 0 {
		return &n
	}
	if n := v.amount(); n != nil && *n == math.Trunc(*n) && *n < math.MaxInt64 {
		return new(int64(*n))
	}
	return nil
}

// time reads RFC 3339 and its strftime and Ruby forms, or a Unix time in s, ms,
// µs or ns. A time without a zone is ambiguous, and so absent.
func (v value) time() time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05 Z0700"} {
		at, err := time.Parse(layout, strings.Replace(string(v), " ", "T", 1))
		// Parse takes an offset of a whole day, which JSON cannot carry.
		if _, offset := at.Zone(); err == nil && max(offset, -offset) < 24*60*60 {
			return at
		}
	}
	const earliest, latest = 1e9, 9e9 // The years 2001 and 2255.
	n, _ := v.number()
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if seconds := n / perSecond; seconds >= earliest && seconds < latest {
			return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC()
		}
	}
	return time.Time{}
}

func (v value) gauges() map[string]float64 {
	var written map[string]value
	if len(v) == 0 || json.Unmarshal(v, &written) != nil {
		return nil
	}
	var gauges map[string]float64
	for _, name := range slices.Sorted(maps.Keys(written)) {
		n, ok := written[name].number()
		if !ok || name == "" || len(name) > MaxGaugeName || len(gauges) == MaxGauges {
			continue
		}
		if gauges == nil {
			gauges = map[string]float64{}
		}
		gauges[name] = n
	}
	return gauges
}
