package reporter

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/phrase"
)

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// escape keeps text from being read as markdown or HTML within a line. An
// underscore after a letter opens nothing, so names such as CLOSE_WAIT stay as they are.
func escape(text string) string {
	var b strings.Builder
	previous := ' '
	for _, r := range phrase.Plain(text) {
		switch {
		case r == '<':
			b.WriteString(entity(r))
		case strings.ContainsRune("\\`*[]|&~$", r), r == '_' && !inWord(previous):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
		previous = r
	}
	return b.String()
}

// blockMarker matches the start of a line up to a sign that would open a list, heading or quote.
var blockMarker = regexp.MustCompile(`^(?:()([-+=#>])|(\d+)([.)](?: |$)))`)

// escapeLine is escape for text that starts a line.
func escapeLine(text string) string {
	return blockMarker.ReplaceAllString(strings.TrimLeft(escape(text), " "), `$1$3\$2$4`)
}

// entity spells a character so that it is shown the same, but found by no search.
func entity(r rune) string { return fmt.Sprintf("&#x%x;", r) }

// roster knows the run's client names, escaped and in lower case.
type roster struct {
	names   map[string]bool
	longest int
}

func newRoster(rows []row) roster {
	ros := roster{names: map[string]bool{}}
	for _, row := range rows {
		name := strings.ToLower(escape(row.Client))
		ros.names[name] = true
		ros.longest = max(ros.longest, len(name))
	}
	return ros
}

// bullet gives a finding as markdown that starts with its client's name and
// has no other client's name as a word, though it reads the same when shown.
func (ros roster) bullet(f event.Finding) string {
	sentence := f.Message
	if !strings.HasPrefix(sentence, f.Client) {
		sentence = f.Client + ": " + sentence
	}
	name := escapeLine(f.Client)
	rest := escape(sentence[len(f.Client):])

	var b strings.Builder
	b.WriteString(name)
	atBoundary := true
	for i, r := range rest {
		if atBoundary && inWord(r) && ros.startsWithOther(rest[i:], name) {
			b.WriteString(entity(r))
			// An underscore after it no longer follows a letter.
			if strings.HasPrefix(rest[i+utf8.RuneLen(r):], "_") {
				b.WriteByte('\\')
			}
			continue
		}
		b.WriteRune(r)
		// What follows a "#" may be the entity that escape wrote.
		inEntity := r == '#' && i > 0 && strings.HasPrefix(rest[i-1:], entity('<'))
		atBoundary = !inWord(r) && !inEntity
	}
	return b.String()
}

func (ros roster) startsWithOther(text, own string) bool {
	for end, r := range text + " " {
		if end > ros.longest {
			break
		}
		if word := text[:end]; !inWord(r) && word != own && ros.names[strings.ToLower(word)] {
			return true
		}
	}
	return false
}
