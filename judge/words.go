package judge

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
)

// finding starts a failure whose message is the client's name and then the text.
func (c *client) finding(kind event.Kind, format string, args ...any) event.Finding {
	return event.Finding{
		Client:  c.spec.Name,
		Kind:    kind,
		Status:  event.StatusFailed,
		Message: c.spec.Name + " " + fmt.Sprintf(format, args...),
	}
}

func suspect(f event.Finding) event.Finding {
	f.Status = event.StatusSuspect
	return f
}

// since dates a finding.
func (c *client) since(f event.Finding, at moment) event.Finding {
	f.SinceSeconds = &at.seconds
	if c.faulted() {
		f.SinceCycle = &at.cycle
	}
	return f
}

// when reads as "cycle 12" or, in a run without faults, "4m10s into the run".
func (c *client) when(at moment) string {
	if c.faulted() && at.cycle > 0 {
		return fmt.Sprintf("cycle %d", at.cycle)
	}
	return span(at.seconds) + " into the run"
}

func span(seconds float64) string {
	if seconds < 10 {
		return number(math.Round(seconds*10)/10) + "s"
	}
	return event.Duration(math.Round(min(seconds, 1e9))).String()
}

// size shows kB as the report's table does, in MB rounded down, but keeps
// small amounts readable.
func size(kB float64) string {
	if math.Abs(kB) < 10*1024 {
		return number(math.Round(kB)) + "kB"
	}
	return number(math.Trunc(kB/1024)) + "MB"
}

// number shows a whole number in full, and any other like a rate.
func number(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e15 {
		return strconv.FormatInt(int64(v), 10)
	}
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.*f", max(1, decimals(v)), v), "0"), ".")
}

// rate shows at least two significant digits: 120, 12.5, 1.00, 0.050.
func rate(v float64) string { return strconv.FormatFloat(v, 'f', decimals(v), 64) }

func decimals(v float64) int {
	switch v = math.Abs(v); {
	case v >= 100:
		return 0
	case v >= 10:
		return 1
	case v >= 0.1 || v < 1e-9:
		return 2
	default:
		return 1 - int(math.Floor(math.Log10(v)))
	}
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// list joins words as "a, b and c".
func list(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// because appends a reason, if there is one.
func because(reason string) string {
	if reason == "" {
		return ""
	}
	return ": " + reason
}
