package reporter

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
)

var backslashed = regexp.MustCompile(`\\([[:punct:]])`)

// unescape is the reverse of escape.
func unescape(text string) string {
	return html.UnescapeString(backslashed.ReplaceAllStringFunc(text, func(pair string) string { return entity(rune(pair[1])) }))
}

// ReadMarkdown reads a report that has no JSON, such as one of AceMQ's shell script.
func ReadMarkdown(text []byte) (Document, error) {
	var d Document
	labelled := map[string]*string{
		"connections while settled": &d.Settled, "connections immediately after a close": &d.AfterClose,
		"Allowances": &d.Allowances, "Readings": &d.Readings,
	}
	bullets := map[string]*[]string{"What failed": &d.Failures, "Known upstream": &d.Known}
	var heading string
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		line = strings.TrimSpace(line)
		label, value, _ := strings.Cut(line, ": ")
		switch {
		case strings.HasPrefix(line, "# "):
			d.ID = "soak-" + unescape(line[strings.LastIndex(line, " ")+1:])
		case strings.HasPrefix(line, "## "):
			heading = line[len("## "):]
		case d.Verdict == "" && isOutcome(event.Outcome(strings.Trim(line, "*"))):
			d.Verdict = event.Outcome(strings.Trim(line, "*"))
		case strings.HasPrefix(line, "| ") && heading == "":
			d.addRow(line)
		case strings.HasPrefix(line, "- ") && bullets[heading] != nil:
			*bullets[heading] = append(*bullets[heading], unescape(line[len("- "):]))
		case labelled[label] != nil:
			*labelled[label] = strings.Trim(value, "` ")
		case d.Cycles == 0 && d.Verdict == "":
			_, _ = fmt.Sscanf(line, "%d cycles, one every %gs, sampling every %gs", &d.Cycles, &d.CycleSeconds, &d.SampleSeconds)
			if d.SampleSeconds == 0 {
				d.Cycles = 0
			}
		}
	}
	if d.Verdict == "" {
		return d, errNoVerdict
	}
	return d, nil
}

func (d *Document) addRow(line string) {
	c := strings.Split(strings.Trim(line, "| "), " | ")
	if len(c) != len(usageHeader)+2 || c[1] == usageHeader[0] || strings.HasPrefix(c[0], "---") {
		return
	}
	d.Clients = append(d.Clients, DocumentClient{
		Library: unescape(c[0]), Verdict: unescape(c[7]),
		RSSBefore: c[1], RSSAfter: c[2], FDsBefore: c[3], FDsAfter: c[4], ThreadsBefore: c[5], ThreadsAfter: c[6],
	})
}
