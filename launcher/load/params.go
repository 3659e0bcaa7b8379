package load

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/soakctl/soakctl/launcher/load/leak"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// Common lists the parameters of every activity.
var Common = append([]param.Spec{
	{Name: "driver", Also: []string{"type"}, Help: "the activity type"},
	{Name: "alias", Kind: checkAlias, Help: "the activity's name; by default the workload's or the driver's"},
	{Name: "workload", Also: []string{"yaml"}, Help: "a YAML file of ops, bindings and params"},
	{Name: "op", Help: "one op, in place of a workload"},
	{Name: "bindings", Kind: param.Of(param.ParseJSON), Help: "bindings as a JSON map, over the workload's"},
	{Name: "cycles", Kind: param.Of(param.ParseRange), Help: "N, A..B or A..+N; by default until stopped"},
	{Name: "threads", Default: "1", Kind: param.Of(param.ParseThreads), Live: true, Help: "motors: a number, Nx (per CPU) or auto"},
	{Name: "stride", Kind: param.Between(1, math.MaxInt32), Help: "cycles that a motor takes at once; by default the length of the op sequence"},
	{Name: "rate", Also: []string{"cyclerate", "targetrate"}, Default: "unlimited", Kind: param.Of(param.ParseRate), Live: true, Help: "ops/s[,burst] for the whole activity"},
	{Name: "seq", Default: "bucket", Help: "how ratios are laid out: bucket, concat or interval"},
	{Name: "errors", Default: "stop", Kind: param.Of(parsePolicy), Help: "stop, warn, count, ignore, retry; comma-separated"},
	{Name: "maxtries", Default: "10", Kind: param.Between(1, 1_000_000), Help: "tries of one cycle under errors=retry"},
	{Name: "samples", Default: "1", Kind: checkSamples, Help: "sample lines per second"},
}, leak.Params...)

// AllParams lists the driver's own parameters with its url, which the engine declares for it.
func (d Driver) AllParams() []param.Spec {
	if len(d.Schemes) == 0 {
		return d.Params
	}
	check := func(value string) error { return CheckURL(value, d.Schemes) }
	address := param.Spec{Name: "url", Kind: check, Help: "the server, as " + d.Schemes[0] + "://host:port"}
	return append([]param.Spec{address}, d.Params...)
}

// CheckURL checks a URL's scheme and host. It never quotes the URL, nor the parser's error, as either may show the password.
func CheckURL(value string, schemes []string) error {
	u, err := url.Parse(Origin(value))
	if err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme) {
		return fmt.Errorf("this driver needs a URL that begins %s://host, with any special character in its password percent-encoded",
			strings.Join(schemes, "://host or "))
	}
	return nil
}

// Origin cuts a URL before its path and query, which may hold bindings.
func Origin(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, "/?"); end >= 0 {
		rest = rest[:end]
	}
	return scheme + "://" + rest
}

func checkAlias(alias string) error {
	unfit := func(r rune) bool { return r == '=' || unicode.IsControl(r) }
	if alias == "" || alias[0] == '-' || alias[0] == '{' || strings.ContainsFunc(alias, unfit) {
		return fmt.Errorf("%q cannot be named on a command line: use letters, digits, dots and dashes", alias)
	}
	return nil
}

func checkSamples(value string) error {
	if n, err := param.ParseFloat(value); err != nil || n < 0.01 || n > 100 {
		return errors.New("use from 0.01 to 100 lines per second")
	}
	return nil
}
