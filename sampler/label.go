package sampler

import (
	"regexp"
	"strings"

	"github.com/soakctl/soakctl/sampler/proc"
)

const (
	// maxLabel bounds a path in a label. Its end is kept.
	maxLabel = 160
	// fullName is the length at which the kernel cuts a thread's name.
	fullName = 15
)

var (
	// numbered matches what tells like things apart: a UUID, a run of hex digits, or a number.
	numbered = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b(0x)?[0-9a-f]{8,}\b|[0-9]+`)
	// temporary matches the random names that mkstemp and its like make.
	temporary = regexp.MustCompile(`/(\.?tmp[._-]?)\w{6,}`)
	stars     = regexp.MustCompile(`\*([-_.:]?\*)+`)
)

// foldNumbers gives one name to "worker-1" and "worker-2".
func foldNumbers(name string) string {
	return stars.ReplaceAllString(numbered.ReplaceAllString(name, "*"), "*")
}

// threadLabel marks a name that the kernel may have cut short.
func threadLabel(name string) string {
	folded := foldNumbers(name)
	if len(name) == fullName && !strings.HasSuffix(folded, "*") {
		folded += "*"
	}
	return "threads named " + folded
}

func processLabel(p proc.Process) string {
	if p.Zombie {
		return "zombie processes named " + p.Name
	}
	return "processes named " + p.Name
}

// fileLabel describes a descriptor that is no socket.
func fileLabel(target string) string {
	if strings.HasPrefix(target, "pipe:") {
		return "pipe ends"
	}
	if kind, ok := strings.CutPrefix(target, "anon_inode:"); ok {
		return strings.Trim(kind, "[]") + " descriptors"
	}
	path := foldNumbers(temporary.ReplaceAllString(target, "/${1}*"))
	if len(path) > maxLabel {
		path = "…" + strings.ToValidUTF8(path[len(path)-maxLabel:], "")
	}
	return "descriptors of " + path
}

// protocolLabel describes a socket that the TCP table does not list.
func protocolLabel(protocol string) string {
	switch protocol = strings.TrimSuffix(protocol, "v6"); {
	case protocol == "TCP":
		return "TCP sockets that were reset or never connected"
	case strings.HasPrefix(protocol, "UNIX"):
		return "Unix sockets"
	default:
		return strings.TrimSpace(protocol + " sockets")
	}
}
