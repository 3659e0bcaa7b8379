package load

import (
	"regexp"
	"strings"
	"unicode"
)

// maxPrintable bounds what a server can make us print.
const maxPrintable = 4096

var (
	userinfo = regexp.MustCompile(`://[^\s"]*@`)
	query    = regexp.MustCompile(`(://[^\s"?]*\?)[^\s"]+`)
)

// Printable makes a message fit for a terminal or a log: one bounded line,
// with no control characters, and without the credentials or query of any URL.
func Printable(message string) string {
	message = userinfo.ReplaceAllString(message, "://***@")
	message = query.ReplaceAllString(message, "${1}***")
	if len(message) > maxPrintable {
		message = message[:maxPrintable] + "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, message)
}
