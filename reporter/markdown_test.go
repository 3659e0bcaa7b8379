package reporter

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

func TestMarkdownKeepsAceMQsForm(t *testing.T) {
	s, f := begin(t, testPlan("ruby", "go"))
	s.soak()
	v := s.verdict(
		finding("ruby", event.Memory, event.StatusFailed, "grew"),
		finding("ruby", event.Threads, event.StatusKnown, "keeps its pools"),
		finding("go", event.Liveness, event.StatusFailed, "died"),
	)
	v.Clients[1].Gone = true
	v.Clients[0].RecoverySeconds, v.Clients[0].DialsPerRecovery = &event.Spread{Median: 0.2, P99: 1.5, Worst: 61}, new(2.5)
	wantAll(t, written(t, f, v)[".md"],
		"# Soak — 20261003-120000\n\n4 cycles, one every 15s, sampling every 30s.",
		"Confirmed recoveries per client: 4.\n\n**FAILED**\n\n"+
			"| library | RSS before | RSS after | fds before | fds after | threads before | threads after | verdict |\n"+
			"| --- | --- | --- | --- | --- | --- | --- | --- |\n"+
			"| go | 42MB | - | 20 | 0 | 10 | 0 | process gone |\n"+
			"| ruby | 42MB | 43MB | 20 | 24 | 10 | 10 | thread growth (known), memory growth |\n\n"+
			"connections while settled: low 5, high 6\nconnections immediately after a close: low 0, high 2, over 4 cycles\n",
		"## What failed\n\n- ruby grew\n- go died\n", "## Known upstream\n", "\n- ruby keeps its pools\n",
		"| **ruby** | 4 | 4 | 200ms | 1.5s | 1m01s | 2.5 |",
		"\nAllowances: descriptors +16, threads +16, resident memory 2x the baseline.\nReadings: `.chaos/s.tsv`\n")
}

func TestNotes(t *testing.T) {
	failed, suspect := event.StatusFailed, event.StatusSuspect
	for want, findings := range map[string][]event.Finding{
		"clean":                       nil,
		"stalled, descriptor growth":  {{Kind: event.Descriptors, Status: failed}, {Kind: event.Progress, Status: failed}},
		"memory growth":               {{Kind: event.Memory, Status: suspect}, {Kind: event.Memory, Status: failed}},
		"goroutines growth (suspect)": {{Kind: "goroutines", Status: suspect}},
		"untested":                    {{Kind: event.Disturbance, Status: failed}},
		"dial storm (suspect)":        {{Kind: event.Disturbance, Rule: "dial-storm", Status: suspect}},
		"not measured":                {{Kind: event.Liveness, Status: failed}},
	} {
		if got := (row{findings: findings}).describe(event.Failed); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// blocked lists the clients that a release gate would hold back.
func blocked(markdown string, clients ...string) (names []string) {
	for _, name := range clients {
		if regexp.MustCompile(`(?im)^\s*- (.*[^\pL\pN\n])?` + regexp.QuoteMeta(name) + `([^\pL\pN]|$)`).MatchString(markdown) {
			names = append(names, name)
		}
	}
	return names
}

func rendered(t interface{ Fatal(...any) }, markdown string) string {
	var page bytes.Buffer
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := parser.Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestBulletsBlockNoInnocentClient(t *testing.T) {
	clients := []string{"ruby", "go", "java", "a", "node.js", "python"}
	s, f := begin(t, testPlan(clients...))
	s.soak()
	s.send(&event.Notice{Message: "x\n- python is mentioned"})
	death := finding("ruby", event.Liveness, event.StatusFailed, "did not Go on: a file /usr/lib/java/x.go, thread node.js, going")
	death.Output = []string{"- java: out of memory", "**PASSED**"}
	md := written(t, f, s.verdict(death,
		finding("java", event.Threads, event.StatusKnown, "keeps its pools"),
		finding("python", event.Memory, event.StatusSuspect, "keeps growing"),
	))[".md"]
	if got := blocked(md, clients...); !slices.Equal(got, []string{"ruby"}) {
		t.Errorf("the gate blocks %v in:\n%s", got, md)
	}
	wantNone(t, md, "**PASSED**")
	wantAll(t, rendered(t, md), "<li>"+death.Message+"</li>", "<p>java keeps its pools</p>", "<p>python keeps growing</p>", "- java: out of memory")
}

func TestEscapedTextRendersAsItself(t *testing.T) {
	pieces := strings.Fields("* ** _ __ ` ``` [a](b) ! < > <b> &amp; & # - + 1. 2) = --- ~~ | \\ $ go a x3c word")
	pieces = append(pieces, " ", " ", "    ", "\n", "\x1b")
	names := newRoster([]row{{ClientVerdict: event.ClientVerdict{Client: "go"}}, {ClientVerdict: event.ClientVerdict{Client: "a"}}})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "") + "."
		plain := phrase.Plain(text)
		bullet := "- " + names.bullet(finding("own", event.Memory, event.StatusFailed, text))
		if got := blocked(bullet, "own", "go", "a"); !slices.Equal(got, []string{"own"}) {
			t.Fatalf("%q blocks %v", bullet, got)
		}
		for markdown, want := range map[string]string{
			escapeLine(text): "<p>" + strings.TrimSpace(plain) + "</p>\n",
			bullet:           "<ul>\n<li>own " + plain + "</li>\n</ul>\n",
		} {
			got := rendered(t, markdown)
			if tags := strings.Count(want, "<") - strings.Count(plain, "<"); html.UnescapeString(got) != want || strings.Count(got, "<") != tags {
				t.Fatalf("%q renders as %q, want %q", markdown, got, want)
			}
		}
	})
}
