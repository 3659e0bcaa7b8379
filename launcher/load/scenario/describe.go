package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/launcher/load"
)

// progress is an activity in one line.
func progress(s load.Status) string {
	text := fmt.Sprintf("%s: %s, %.1f s, %d published", s.Alias, s.State, s.Seconds, s.Published)
	if s.Cycles != nil && *s.Cycles > 0 {
		text += fmt.Sprintf(" of %d (%.0f%%)", *s.Cycles, 100*float64(s.Published)/float64(*s.Cycles))
	}
	if s.Seconds > 0 {
		text += fmt.Sprintf(", %.1f/s", float64(s.Published)/s.Seconds)
	}
	if s.Consumed != nil {
		text += fmt.Sprintf(", %d consumed", *s.Consumed)
	}
	return text + fmt.Sprintf(", %d failed", s.Failed)
}

// Describe sums an activity up for a person.
func Describe(s load.Status) string {
	var text strings.Builder
	row := func(name, value string) { fmt.Fprintf(&text, "  %-11s %s\n", name, value) }
	fmt.Fprintln(&text, progress(s))
	row("settings", fmt.Sprintf("driver=%s threads=%d rate=%s", s.Driver, s.Threads, s.Rate))
	for _, l := range []struct {
		name string
		*load.Latency
	}{{"response", s.Response}, {"service", s.Service}, {"wait", s.Wait}, {"end to end", s.EndToEnd}} {
		if l.Latency != nil {
			row(l.name, fmt.Sprintf("p50 %s, p99 %s, max %s", millis(l.P50Ms), millis(l.P99Ms), millis(l.MaxMs)))
		}
	}
	if s.Lost != nil && s.Duplicated != nil {
		row("messages", fmt.Sprintf("%d lost, %d duplicated", *s.Lost, *s.Duplicated))
	}
	if s.Recoveries > 0 {
		row("recoveries", fmt.Sprint(s.Recoveries))
	}
	if s.Retries > 0 {
		row("retries", fmt.Sprint(s.Retries))
	}
	for first := 0; first < len(s.Slots); {
		slot := s.Slots[first]
		alike := slices.IndexFunc(s.Slots[first:], func(other load.SlotStatus) bool { return other != slot })
		if alike < 0 {
			alike = len(s.Slots) - first
		}
		name := fmt.Sprint("slot ", first)
		if alike > 1 {
			name = fmt.Sprintf("slots %d-%d", first, first+alike-1)
		}
		row(name, fmt.Sprintf("desired %s, actual %s", slot.Desired, slot.Actual))
		first += alike
	}
	if s.Error != "" {
		row("last error", s.Error)
	}
	return text.String()
}

func millis(ms float64) string {
	switch {
	case ms < 1:
		return fmt.Sprintf("%.3g µs", ms*1000)
	case ms < 1000:
		return fmt.Sprintf("%.3g ms", ms)
	}
	return fmt.Sprintf("%.1f s", ms/1000)
}
