package nightly

import (
	"bytes"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
)

// transcript passes a command's output to the log in whole lines, so that a
// secret is never split between two writes. It drops what is past its room.
type transcript struct {
	to       *journal
	redactor event.Redactor
	room     int
	// unended is the line in progress.
	unended []byte
}

func (t *transcript) Write(p []byte) (int, error) {
	kept := p[:min(len(p), t.room)]
	if len(kept) == 0 {
		return len(p), nil
	}
	if end := bytes.LastIndexByte(kept, '\n') + 1; end > 0 {
		lines := t.redactor.Redact(string(append(t.unended, kept[:end]...)))
		t.to.say("%s", strings.TrimSuffix(strings.ReplaceAll(lines, "\r\n", "\n"), "\n"))
		t.unended = append(t.unended[:0], kept[end:]...)
	} else {
		t.unended = append(t.unended, kept...)
	}
	if t.room -= len(kept); t.room == 0 {
		t.unended = nil
		t.to.say("[the rest of this output is left out]")
	}
	return len(p), nil
}

// finish ends the last line, if the command did not.
func (t *transcript) finish() {
	if len(t.unended) > 0 {
		_, _ = t.Write([]byte{'\n'})
	}
}
