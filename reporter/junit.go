package reporter

import (
	"cmp"
	"encoding/xml"
	"io"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
	Out       string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Out     string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit makes each client a test case. In an incomplete run, one that has
// not failed is an error, so that no CI system shows it as a pass.
func (r *report) writeJUnit(w io.Writer) error {
	name := "soak"
	if r.plan.Leg != "" {
		name += "." + phrase.Plain(r.plan.Leg)
	}
	suite := junitSuite{
		junitCounts: junitCounts{Name: name, Time: phrase.Exact(rounded(r.progress.Now()))},
		Timestamp:   r.began.Format("2006-01-02T15:04:05"),
		Out:         plainLines(append([]string{r.headline(), r.schedule(), r.sensitivity()}, r.remarks()...)),
	}
	rows := r.rows
	if len(rows) == 0 {
		rows = []row{{ClientVerdict: event.ClientVerdict{Client: "run"}}}
	}
	for _, row := range rows {
		c := r.junitCase(row, name)
		suite.Cases = append(suite.Cases, c)
		suite.Tests++
		if c.Failure != nil {
			suite.Failures++
		}
		if c.Error != nil {
			suite.Errors++
		}
	}
	text, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	return err
}

func (r *report) junitCase(row row, class string) junitCase {
	c := junitCase{Name: phrase.Plain(row.Client), Class: class}
	var failures, others []string
	for _, f := range row.findings {
		if f.Status != event.StatusFailed {
			others = append(others, string(f.Status)+": "+f.Message)
			continue
		}
		c.Failure = cmp.Or(c.Failure, &junitProblem{Message: phrase.Plain(f.Message), Type: phrase.Plain(string(f.Kind))})
		failures = append(append(failures, f.Message), f.Output...)
	}
	switch {
	case c.Failure != nil:
		c.Failure.Text = plainLines(failures)
	case r.verdict.Outcome == event.Incomplete:
		c.Error = &junitProblem{Message: phrase.Plain(r.headline()), Type: "incomplete"}
	}
	c.Out = plainLines(others)
	return c
}

func plainLines(lines []string) string {
	var kept []string
	for _, line := range lines {
		if line != "" {
			kept = append(kept, phrase.Plain(line))
		}
	}
	return strings.Join(kept, "\n")
}
