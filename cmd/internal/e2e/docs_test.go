package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	markdownLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\w -]`)
	longFlag     = regexp.MustCompile(`(?m)^ +(--[a-z-]+)`)
)

// manual gives the text of the README and of each page, by path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../../README.md", "../../../CHANGELOG.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, anchors := manual(t), map[string]bool{}
	for path, text := range pages {
		for _, title := range heading.FindAllStringSubmatch(text, -1) {
			anchors[path+"#"+strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")] = true
		}
	}
	for path, text := range pages {
		for _, link := range markdownLink.FindAllStringSubmatch(text, -1) {
			target, anchor := path, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !anchors[target+"#"+anchor] {
				t.Errorf("%s: the link %s leads nowhere", path, link[0][1:])
			}
		}
	}
}

func TestTheManualHasEveryFlag(t *testing.T) {
	t.Parallel()
	var whole strings.Builder
	for _, text := range manual(t) {
		whole.WriteString(text)
	}
	w := newWorkspace(t)
	for _, command := range []string{"run", "replay", "watch", "loads up", "nightly", "nightly history", "compare", "console", "agent"} {
		help := w.run(0, append(strings.Fields(command), "--help")...).stdout.String()
		for _, flag := range longFlag.FindAllStringSubmatch(help, -1) {
			if flag[1] != "--file" && !regexp.MustCompile(flag[1]+`[^a-z-]`).MatchString(whole.String()) {
				t.Errorf("no page has %s, a flag of %s", flag[1], command)
			}
		}
	}
}
