package event

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const hidden = "***"

var (
	secretName = regexp.MustCompile(`(?i)pass(word|wd|phrase)?($|[^a-z])|secret|token|credential|authorization|cookie|(api|access|private)[-_]?key|(^|[-_])(key|auth|pwd)$`)
	// Greedy up to the last "@", because people leave that sign unescaped in passwords.
	urlCredentials = regexp.MustCompile(`(?i)([a-z][a-z0-9+.-]*://)([^\s/"']+)@`)
	// A name and its value, as in a flag, a query, a header or a JSON object.
	assignment = regexp.MustCompile(`([\w.-]+)"?(?:=|:\s*)"?((?:Bearer |Basic )?[^\s&;,"']+)`)
)

// LooksSecret reports whether a variable, flag or parameter of this name holds a secret.
func LooksSecret(name string) bool { return secretName.MatchString(name) }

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
		if LooksSecret(name) && name != "PWD" {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, SecretsIn(value)...)
	}
	return secrets
}

// SecretsIn finds the secrets in the words of a command: the passwords of URLs,
// and the values of flags and parameters whose names look secret.
func SecretsIn(words ...string) []string {
	var secrets []string
	var flag string
	for _, word := range words {
		if LooksSecret(flag) && !strings.HasPrefix(word, "-") {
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
		for rest := word; ; {
			at := assignment.FindStringSubmatchIndex(rest)
			if at == nil {
				break
			}
			if LooksSecret(rest[at[2]:at[3]]) {
				secrets = append(secrets, rest[at[4]:at[5]])
			}
			// The value may hold further pairs, as a URL's query does.
			rest = rest[at[4]:]
		}
		if fields := strings.Fields(word); len(fields) > 1 {
			secrets = append(secrets, SecretsIn(fields...)...)
		}
	}
	return secrets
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
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(s string) bool { return len(s) < shortestSecret })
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
