package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/soakctl/soakctl/bus/event"
)

// maxClients keeps one reading of them all inside one event.
const maxClients = 5000

// maxSamplesPerSecond is the most that the load engine prints.
const maxSamplesPerSecond = 100

var (
	safeName   = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+-]{0,63}$`)
	unsafeRuns = regexp.MustCompile(`[^\pL\pN_.+-]+`)
	hostName   = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)
)

// checkNames refuses names that could not each have files of their own.
func checkNames(what string, names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		if !safeName.MatchString(name) {
			return fmt.Errorf("the %s name %q is unsafe as a file name: use up to 64 letters, digits, '_', '.', '+' and '-'", what, name)
		}
		// Some file systems ignore case.
		if seen[strings.ToLower(name)] {
			return fmt.Errorf("the %s name %q is given twice", what, name)
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}

// CheckHost refuses a name that an agent cannot have.
func CheckHost(name string) error {
	if !hostName.MatchString(name) || strings.Contains(name+".", "..") {
		return fmt.Errorf("%q cannot name an agent: use up to 64 letters, digits, '_', '-' and single dots", name)
	}
	return nil
}

// clientNames picks the clients: those asked for, else the checkout's, else the file's.
func (r *resolver) clientNames() ([]string, error) {
	if r.user.Has("clients") {
		if len(r.Clients) == 0 {
			return nil, errors.New("clients is empty: name at least one")
		}
		return r.Clients, nil
	}
	if r.checkout {
		return r.Clients, nil
	}
	if defined := r.defined(); len(defined) > 0 {
		return defined, nil
	}
	if standing := r.standing(); len(standing) > 0 {
		return standing, nil
	}
	return nil, r.nothingToSoak()
}

func (r *resolver) nothingToSoak() error {
	return fmt.Errorf("%w: no soak file defines a client, and %s is no %s checkout.\n"+
		"  soakctl demo             shows a soak at work\n"+
		"  soakctl init             writes a soak file to edit\n"+
		"  soakctl run -- PROGRAM   soaks one program, with no file",
		ErrNothingToSoak, r.Workspace, map[bool]string{false: "AceMQ", true: "cMCP"}[r.Gate == event.Drift])
}

// defined lists the clients under the user's own launch key, in the file's order.
func (r *resolver) defined() (names []string) {
	for key := range pairs(r.user.at("launch")) {
		names = append(names, key.Value)
	}
	return names
}

// standing lists the clients that have a pid file.
func (r *resolver) standing() (names []string) {
	for _, file := range glob(r.StateDir, "workload-*.pid") {
		if name := strings.TrimSuffix(strings.TrimPrefix(file, "workload-"), ".pid"); safeName.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

// glob matches inside dir, whose own name may look like a pattern.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	return matches
}

func (r *resolver) clients() ([]event.Client, error) {
	if r.adHoc() {
		client, err := r.adHocClient()
		return []event.Client{client}, err
	}
	if r.Name != "" {
		return nil, errors.New("--name names the client of `-- command` or --pid, and there is neither")
	}
	names, err := r.clientNames()
	if err != nil {
		return nil, err
	}
	if len(names) > maxClients {
		return nil, fmt.Errorf("a run may have at most %d clients, and this one has %d", maxClients, len(names))
	}
	if err := checkNames("client", names); err != nil {
		return nil, err
	}
	standing := r.standing()
	if !r.checkout && r.File.node == nil && len(standing) == 0 {
		return nil, r.nothingToSoak()
	}
	clients := make([]event.Client, len(names))
	for i, name := range names {
		if clients[i], err = r.client(name, r.Launch[name]); err != nil {
			return nil, err
		}
		if c := clients[i]; len(c.Command) == 0 && len(c.Activity) == 0 && c.Host == "" && !slices.Contains(standing, name) {
			return nil, fmt.Errorf("the client %q has no launch.%s.command or activity; the launch table has %s",
				name, name, strings.Join(slices.Sorted(maps.Keys(r.Launch)), ", "))
		}
	}
	return clients, nil
}

func (r *resolver) adHocClient() (event.Client, error) {
	switch {
	case len(r.Command) > 0 && r.PID != 0:
		return event.Client{}, errors.New("give either --pid or a command, not both")
	case r.Flags.Has("clients"):
		return event.Client{}, errors.New("--clients picks from a file, so it does not mix with --pid or a command")
	}
	name := r.Name
	if name == "" && r.PID == 0 {
		name = NameAfter(r.Command[0])
	}
	name = cmp.Or(name, "pid-"+strconv.Itoa(r.PID))
	if err := checkNames("client", []string{name}); err != nil {
		return event.Client{}, err
	}
	here, err := os.Getwd()
	if err != nil {
		return event.Client{}, err
	}
	own := r.Launch[name]
	client, err := r.client(name, Launch{Dir: here, Command: r.Command, Env: own.Env, Metrics: own.Metrics, Samples: new(false)})
	client.PID = r.PID
	return client, err
}

// NameAfter makes a client's name of a program's.
func NameAfter(program string) string {
	name := []rune(strings.TrimLeft(unsafeRuns.ReplaceAllString(filepath.Base(program), "-"), ".+-"))
	return cmp.Or(string(name[:min(len(name), 64)]), "client")
}

func (r *resolver) client(name string, launch Launch) (event.Client, error) {
	if len(launch.Activity) > 0 {
		if len(launch.Command) > 0 && r.user.at("launch", name, "command") != nil {
			return event.Client{}, fmt.Errorf("launch.%s has both a command and an activity: keep one", name)
		}
		// An activity replaces a preset's client of the same name whole.
		launch.Command = nil
		if r.user.at("launch", name, "build") == nil {
			launch.Build = nil
		}
		if r.user.at("launch", name, "dir") == nil {
			launch.Dir = ""
		}
	}
	fill := r.placeholders()
	client := event.Client{
		Name: name, Host: launch.Host, Samples: launch.Samples == nil || *launch.Samples,
		Dir:   within(r.Workspace, fill.Replace(launch.Dir)),
		Build: r.words(launch.Build), Command: r.words(launch.Command),
		Env: map[string]string{}, Activity: map[string]string{},
	}
	for variable, value := range launch.Env {
		if variable == "" || strings.ContainsAny(variable, "=\x00") {
			// What follows the sign may be a password.
			before, _, _ := strings.Cut(variable, "=")
			return client, fmt.Errorf("launch.%s.env: the key that starts with %q cannot name a variable: write NAME: value", name, before)
		}
		client.Env[variable] = fill.Replace(value)
	}
	for parameter, value := range launch.Activity {
		client.Activity[parameter] = fill.Replace(string(value))
	}
	if r.Churn && client.Activity["driver"] == "mcp" && client.Activity["churn"] == "" {
		client.Activity["churn"] = "15"
		if client.Activity["command"] != "" && client.Activity["restart"] == "" {
			client.Activity["restart"] = "true"
		}
	}
	if r.Gate == event.Drift && r.SampleSeconds > 0 && r.SampleSeconds < 1 && len(launch.Activity) > 0 && client.Activity["samples"] == "" {
		// Otherwise some readings would find no new sample, and show no calls.
		client.Activity["samples"] = strconv.Itoa(int(min(math.Ceil(1/r.SampleSeconds), maxSamplesPerSecond)))
	}
	if m := launch.Metrics; m != nil {
		if _, err := parseURL("launch."+name+".metrics.url", m.URL, "http", "https"); err != nil {
			return client, err
		}
		if len(m.Watch) == 0 {
			return client, fmt.Errorf("launch.%s.metrics.watch must name the metrics to judge", name)
		}
		client.Metrics = &event.Metrics{URL: m.URL, Watch: m.Watch}
	}
	if client.Host != "" {
		return event.Client{Name: name, Host: client.Host, Samples: client.Samples, Activity: client.Activity}, CheckHost(client.Host)
	}
	return client, nil
}

// placeholders fills in all but ${broker}, which waits for the proxies.
func (r *resolver) placeholders() *strings.Replacer {
	seconds := func(s float64) string { return strconv.FormatFloat(s, 'f', -1, 64) }
	return strings.NewReplacer(
		"${workspace}", r.Workspace, "${state}", r.StateDir,
		"${durationSeconds}", seconds(r.DurationSeconds), "${sampleSeconds}", seconds(r.SampleSeconds),
		"${churnFlag}", "--churn",
	)
}

func (r *resolver) words(words Words) (filled []string) {
	fill := r.placeholders()
	for _, word := range words {
		if word != "${churnFlag}" || r.Churn {
			filled = append(filled, fill.Replace(word))
		}
	}
	if len(filled) > 0 {
		filled[0] = ExpandHome(filled[0])
	}
	return filled
}
