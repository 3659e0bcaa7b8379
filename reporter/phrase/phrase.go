// Package phrase words figures and foreign text for people, the same way in
// every report. It reads notice, problem, restart, lost and abort events, and
// writes none.
package phrase

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Absent stands for a figure that could not be read.
const Absent = "-"

// Plain makes one line of text that can neither steer a terminal nor reorder
// what stands around it. Such characters are shown as their escapes.
func Plain(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\t' || r == '\n':
			b.WriteByte(' ')
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Clip cuts text down to width characters, and marks the cut.
func Clip(text string, width int) string {
	runes := []rune(text)
	if len(runes) <= width {
		return text
	}
	return string(runes[:max(width-1, 0)]) + "…"
}

// Wrap breaks a line between words so that it fits the width, and indents the
// later parts. A word that is too long stays whole. A width of 0 breaks nothing.
func Wrap(line string, width int) string {
	const indent = "  "
	var b strings.Builder
	column := 0
	for i, word := range strings.Split(line, " ") {
		length := utf8.RuneCountInString(word)
		switch {
		case i == 0:
		case width > 0 && column+1+length > width:
			b.WriteString("\n" + indent)
			column = len(indent)
		default:
			b.WriteByte(' ')
			column++
		}
		b.WriteString(word)
		column += length
	}
	return b.String()
}

// Exact gives a setting as it was written.
func Exact(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// Number gives a measurement to three significant digits, or whole where it has more.
func Number(value float64) string {
	const mostDecimals = 6
	if math.Abs(value) < math.Pow10(-mostDecimals) {
		return "0"
	}
	decimals := 2 - int(math.Floor(math.Log10(math.Abs(value))))
	scale := math.Pow10(min(max(decimals, 0), mostDecimals))
	return Exact(math.Round(value*scale) / scale)
}

// Count gives a count, or Absent.
func Count(value *int64) string {
	if value == nil {
		return Absent
	}
	return strconv.FormatInt(*value, 10)
}

// Megabytes gives kilobytes as whole megabytes, rounded down, or Absent.
func Megabytes(kb *int64) string {
	if kb == nil {
		return Absent
	}
	return fmt.Sprintf("%dMB", *kb/1024)
}

// Size gives kilobytes in the unit that suits them.
func Size(kb float64) string {
	if math.Abs(kb) < 1024 {
		return Number(kb) + " kB"
	}
	return Number(kb/1024) + " MB"
}

// Duration gives seconds in the units that suit them, from "40ms" to "6h00m".
func Duration(seconds float64) string {
	whole := int64(math.Round(seconds))
	switch {
	case seconds > 0 && seconds < 1:
		return Number(seconds*1000) + "ms"
	case whole < 60:
		return Number(seconds) + "s"
	case whole < 3600:
		return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
	default:
		return fmt.Sprintf("%dh%02dm", whole/3600, whole%3600/60)
	}
}

// Plural gives a count with its noun.
func Plural(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return strconv.Itoa(count) + " " + many
}

// List joins items as a sentence would, and counts those past the limit.
func List(items []string, limit int) string {
	last := len(items) - 1
	switch {
	case len(items) > limit:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	case last < 1:
		return strings.Join(items, "")
	default:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
}
