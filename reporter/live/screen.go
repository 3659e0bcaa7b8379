package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

const (
	eraseBelow = "\x1b[J"
	// Wrapping is off while a frame is written, so that each of its lines takes
	// one row whatever the width of its characters.
	wrapOff = "\x1b[?7l"
	wrapOn  = "\x1b[?7h"

	barWidth    = 20
	longestName = 24
)

// screen is the display for a terminal. Between frames the cursor rests at the
// frame's top left, so neither a resize nor an echoed key can make it erase
// what stands above, and text from elsewhere lands where it belongs.
type screen struct {
	size  func() (width, height int)
	shown string
}

func (*screen) observe(*state, event.Event) {}

func (sc *screen) render(s *state, last bool) string {
	news := s.takeNews("\r\n")
	var rows []string
	if !last && s.clients != nil {
		width, height := sc.size()
		rows = frameRows(s, cmp.Or(width, 80), cmp.Or(height, 24))
	}
	frame := strings.Join(rows, "\r\n")
	if news == "" && frame == sc.shown {
		return ""
	}
	sc.shown = frame
	text := "\r" + eraseBelow + news
	if len(rows) > 0 {
		text += wrapOff + frame + wrapOn + "\r" + strings.Repeat("\x1b[A", len(rows)-1)
	}
	return text
}

func frameRows(s *state, width, height int) []string {
	figures := s.progress.Figures(time.Since(s.heard).Seconds())
	status := "[" + clock(figures.Elapsed) + "] " + figures.String()
	if figures.Left != nil && utf8.RuneCountInString(status)+2+barWidth <= width {
		done := int(barWidth * figures.Elapsed / max(figures.Elapsed+*figures.Left, 1))
		status += "  " + strings.Repeat("█", done) + strings.Repeat("░", barWidth-done)
	}
	rows := []string{status}
	// The status, the header and the count of the rest take a row each, and one is left for the latest news.
	if room := height - 4; room > 0 {
		clients, omitted := s.shown(room)
		rows = append(rows, fittedTable(clients, width)...)
		if omitted > 0 {
			rows = append(rows, fmt.Sprintf("and %d more", omitted))
		}
	}
	for i, row := range rows {
		rows[i] = phrase.Clip(row, width)
	}
	return rows
}

// fittedTable leaves out the empty columns, and then the last ones until the state has room.
func fittedTable(clients []*client, width int) []string {
	cols := slices.DeleteFunc(slices.Clone(columns), func(col column) bool {
		return !slices.ContainsFunc(clients, func(c *client) bool { return c.read != nil && col.cell(c) != "" })
	})
	for {
		rows := table(clients, cols)
		if len(cols) == 0 || utf8.RuneCountInString(rows[0])-len("state")+len("not recovered") <= width {
			return rows
		}
		cols = cols[:len(cols)-1]
	}
}

func table(clients []*client, cols []column) []string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "client\t")
	for _, col := range cols {
		fmt.Fprint(w, col.title, "\t")
	}
	fmt.Fprint(w, "state")
	for _, c := range clients {
		fmt.Fprint(w, "\n", phrase.Clip(c.name, longestName), "\t")
		for _, col := range cols {
			if c.read != nil {
				fmt.Fprint(w, col.cell(c))
			}
			fmt.Fprint(w, "\t")
		}
		fmt.Fprint(w, c.condition())
	}
	_ = w.Flush()
	return strings.Split(b.String(), "\n")
}
