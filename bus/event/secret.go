package event

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const hidden = "***"

// quoted captures the text between two quotes of either kind.
const quoted = `"((?:[^"\\]|\\.)*)"|'([^']*)'`

var (
	secretName = regexp.MustCompile(`(?i)pass(word|wd|phrase)?($|[^a-z])|secret|token|credential|authorization|cookie|(api|access|private)[-_.]?key|(^|[-_.])(key|auth|pwd)$`)
	// Greedy up to the last "@", because people leave that sign unescaped in passwords.
	urlCredentials = regexp.MustCompile(`(?i)([a-z][a-z0-9+.-]*://)([^\s/"]+)@`)
	// The form of Go's MySQL driver, which has no scheme.
	dsnCredentials = regexp.MustCompile(`[\w.-]+:(\S+)@(?:tcp|unix)\(`)
	// A name before its value, as in a flag, a query, a header or a JSON object.
	assignment = regexp.MustCompile(`([\w.-]+)["']?(?:=|:\s*)`)
	// The value of these headers has spaces in it, and ends with the credential.
	spacedName  = regexp.MustCompile(`(?i)authorization|cookie`)
	spacedValue = regexp.MustCompile(`^["']?([^\r\n"']*?([^\s="']+=*)) *(?:[\r\n"']|$)`)
	plainValue  = regexp.MustCompile(`^(?:` + quoted + `|["']?((?:Bearer |Basic )?[^\s&;,"']+))`)
	// A word of a shell's command line, or an item of a JSON list.
	innerWord = regexp.MustCompile(quoted + `|([^\s"',\[\]]+)`)
)

// looksSecret reports whether a variable, flag or parameter of this name holds a secret.
func looksSecret(name string) bool { return secretName.MatchString(name) }

// Secrets lists the values in the plan that must never be shown.
func (p *Plan) Secrets() []string {
	secrets := []string{p.ManagementPassword}
	secrets = append(secrets, SecretsIn(p.Broker, p.Management)...)
	secrets = append(secrets, SecretsIn(p.Faults.Command...)...)
	for _, c := range p.Clients {
		secrets = slices.Concat(secrets, SecretsIn(c.Build...), SecretsIn(c.Command...), SecretsOf(c.Env), SecretsOf(c.Activity))
		if c.Metrics != nil {
			secrets = append(secrets, SecretsIn(c.Metrics.URL)...)
		}
	}
	return secrets
}

// SecretsOf finds the secrets among named values, such as an environment.
func SecretsOf(values map[string]string) []string {
	var secrets []string
	for name, value := range values {
		if looksSecret(name) && name != "PWD" {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, SecretsIn(value)...)
	}
	return secrets
}

// SecretsIn finds the secrets in the words of a command: the passwords of URLs,
// the values of flags and parameters whose names look secret, and those of
// well-known programs' short password flags.
func SecretsIn(words ...string) []string {
	secrets := shortFlagSecrets(words)
	var flag string
	for _, word := range words {
		if looksSecret(flag) && !strings.HasPrefix(word, "-") {
			secrets = append(secrets, word)
		}
		if flag = ""; strings.HasPrefix(word, "-") && !strings.ContainsAny(word, "= ") {
			flag = word
		}
		for _, match := range urlCredentials.FindAllStringSubmatch(word, -1) {
			// Without a colon the whole of it is a token.
			password := match[2][strings.Index(match[2], ":")+1:]
			plain, _ := url.PathUnescape(password)
			secrets = append(secrets, password, plain)
		}
		if match := dsnCredentials.FindStringSubmatch(word); match != nil {
			secrets = append(secrets, match[1])
		}
		secrets = append(secrets, assignedSecrets(word)...)
		for _, inner := range [][]string{strings.FieldsFunc(word, isBlankOrQuote), innerWords(word)} {
			if len(inner) > 1 {
				secrets = append(secrets, SecretsIn(inner...)...)
			}
		}
	}
	return secrets
}

// assignedSecrets gives each reading of a secret value, as only its program knows where it ends.
func assignedSecrets(text string) (secrets []string) {
	for _, at := range assignment.FindAllStringSubmatchIndex(text, -1) {
		name, rest := text[at[2]:at[3]], text[at[1]:]
		if !looksSecret(name) {
			continue
		}
		if at[0] == 0 && name[0] == '-' {
			secrets = append(secrets, rest)
		}
		value := plainValue
		if spacedName.MatchString(name) && text[at[1]-1] != '=' {
			value = spacedValue
		}
		if match := value.FindStringSubmatch(rest); match != nil {
			secrets = append(secrets, match[1:]...)
		}
	}
	return secrets
}

func isBlankOrQuote(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '\'' }

func innerWords(text string) (words []string) {
	for _, match := range innerWord.FindAllStringSubmatch(text, -1) {
		words = append(words, cmp.Or(match[1:]...))
	}
	return words
}

// shortestInherited keeps a setting such as TOKENIZERS_PARALLELISM=false from counting as a secret.
const shortestInherited = 6

// InheritedSecrets finds the secrets in an environment of NAME=value pairs,
// which a program that inherits it may print.
func InheritedSecrets(environ []string) []string {
	values := map[string]string{}
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= shortestInherited {
			values[name] = value
		}
	}
	return SecretsOf(values)
}

// Redactor hides secrets in free text.
type Redactor struct {
	replacer *strings.Replacer
}

// shortestSecret keeps a value such as USE_TOKEN=1 from blanking every digit.
// A shorter password is still hidden wherever it stands in a URL.
const shortestSecret = 3

// NewRedactor hides the given values, and the credentials of any URL.
func NewRedactor(secrets []string) Redactor {
	// Output may come a line at a time, so each line of a key also counts by itself.
	lines := strings.FieldsFunc(strings.Join(secrets, "\n"), func(r rune) bool { return r == '\n' || r == '\r' })
	secrets = slices.DeleteFunc(append(lines, secrets...), func(s string) bool { return len(s) < shortestSecret })
	// A structured log prints them escaped.
	for _, secret := range secrets {
		secrets = append(secrets, strings.ReplaceAll(secret, `\`, `\\`))
		for _, escaped := range []string{strconv.Quote(secret), strconv.QuoteToASCII(secret)} {
			secrets = append(secrets, escaped[1:len(escaped)-1])
		}
	}
	// The longest first, so that a secret that holds another is hidden whole.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, secret := range slices.Compact(secrets) {
		pairs = append(pairs, secret, hidden)
	}
	return Redactor{replacer: strings.NewReplacer(pairs...)}
}

// Redact gives the text with its secrets hidden. Redact text before cutting it short.
func (r Redactor) Redact(text string) string {
	return urlCredentials.ReplaceAllString(r.replacer.Replace(text), "${1}"+hidden+"@")
}

// RedactError makes an error safe to show. One without a secret keeps its identity.
func (r Redactor) RedactError(err error) error {
	if err != nil {
		if safe := r.Redact(err.Error()); safe != err.Error() {
			return errors.New(safe)
		}
	}
	return err
}

func (r Redactor) each(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = r.Redact(text)
	}
	return texts
}

// Scrub hides the secrets in a payload's free text, in place. The bus does it
// to everything that it publishes.
func (r Redactor) Scrub(payload Payload) {
	switch p := payload.(type) {
	case *Notice:
		p.Message = r.Redact(p.Message)
	case *Problem:
		p.Message = r.Redact(p.Message)
	case *Restart:
		p.Reason = r.Redact(p.Reason)
	case *Lost:
		p.Reason = r.Redact(p.Reason)
	case *Abort:
		p.Reason = r.Redact(p.Reason)
	case *Exited:
		p.Tail = r.each(p.Tail)
	case *Close:
		p.Errors = r.each(p.Errors)
	case *Census:
		p.Unread = r.Redact(p.Unread)
	case *Inventory:
		for i := range p.Holdings {
			p.Holdings[i].Label = r.Redact(p.Holdings[i].Label)
		}
	case *Reading:
		for i := range p.Clients {
			r.scrubReading(&p.Clients[i])
		}
	case *Recovery:
		r.scrubReading(p.Settled)
	}
}

func (r Redactor) scrubReading(c *ClientReading) {
	if c != nil && c.Unread != "" {
		c.Unread = r.Redact(c.Unread)
	}
}
