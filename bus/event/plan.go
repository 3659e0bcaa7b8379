package event

import (
	"maps"
	"net/url"
	"slices"
)

// Plan is a run's resolved settings. The first event of a run holds its Public
// form. The launcher, sampler and faulter get the whole of it on a pipe, and
// never take a command line or an address from the stream.
type Plan struct {
	// Stamp is the UTC start, yyyyMMdd-HHmmss.
	Stamp string `json:"stamp"`
	// Tool is the build of soakctl that made the plan.
	Tool string `json:"tool,omitempty"`
	// Imported is set where the events were made from another tool's recording.
	Imported Origin `json:"imported,omitempty"`
	// Leg is the run's name within a nightly.
	Leg string `json:"leg,omitempty"`

	Workspace string `json:"workspace"`
	StateDir  string `json:"stateDir"`
	Files     Files  `json:"files"`

	// Broker is the URL behind ${broker}, less one trailing slash. It may be empty.
	Broker string `json:"broker,omitempty"`
	// Management is the API's URL, without credentials. The user and password
	// are already defaulted from the URLs.
	Management         string `json:"management,omitempty"`
	ManagementUser     string `json:"managementUser,omitempty"`
	ManagementPassword string `json:"managementPassword,omitempty"`

	Clients []Client `json:"clients"`
	// Keep leaves running the loads that this run started.
	Keep bool `json:"keep,omitempty"`

	Schedule Schedule `json:"schedule"`
	Faults   Faults   `json:"faults"`
	Gate     Gate     `json:"gate"`
	Limits   Limits   `json:"limits"`
}

// Origin names the tool whose recording was imported.
type Origin string

// The recordings that can be imported.
const (
	AceMQ Origin = "acemq"
	CMCP  Origin = "cmcp"
)

// Files are the absolute paths of what a run writes. An empty one is not written.
type Files struct {
	Log      string `json:"log,omitempty"`
	Markdown string `json:"markdown,omitempty"`
	JSON     string `json:"json,omitempty"`
	HTML     string `json:"html,omitempty"`
	TSV      string `json:"tsv,omitempty"`
	Closes   string `json:"closes,omitempty"`
	CSV      string `json:"csv,omitempty"`
	JUnit    string `json:"junit,omitempty"`
}

// Client is one watched process tree. It has one of Command, Activity and PID,
// unless it runs on an agent, whose own file defines it. The placeholders
// ${workspace} and ${state} are already filled in; ${broker} is not, because
// the launcher may have to point it at a proxy.
type Client struct {
	Name string `json:"name"`
	// Host is the agent that runs the client, or "" for the conductor's machine.
	Host    string   `json:"host,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	Build   []string `json:"build,omitempty"`
	Command []string `json:"command,omitempty"`
	// Activity holds the load engine's parameters. A list or map is JSON text.
	Activity map[string]string `json:"activity,omitempty"`
	// PID is a process to watch that someone else started.
	PID int `json:"pid,omitempty"`
	// Env is laid over the inherited environment. A public plan has EnvNames instead.
	Env      map[string]string `json:"env,omitempty"`
	EnvNames []string          `json:"envNames,omitempty"`
	// Samples says that the client must print sample lines. Without it they are
	// used if they come.
	Samples bool     `json:"samples"`
	Metrics *Metrics `json:"metrics,omitempty"`
}

// Metrics names a Prometheus endpoint, and the metrics to read from it as gauges.
type Metrics struct {
	URL   string   `json:"url"`
	Watch []string `json:"watch"`
}

// Schedule says when things happen.
type Schedule struct {
	Cycles            int     `json:"cycles"`
	CycleSeconds      float64 `json:"cycleSeconds"`
	WarmupSeconds     float64 `json:"warmupSeconds"`
	SampleSeconds     float64 `json:"sampleSeconds"`
	CooldownSeconds   float64 `json:"cooldownSeconds"`
	ReadingGapSeconds float64 `json:"readingGapSeconds"`
	StartupSeconds    float64 `json:"startupSeconds"`
	// DurationSeconds is the length of a drift run, counted from the start of
	// its last client, with the warm-up included.
	DurationSeconds float64 `json:"durationSeconds,omitempty"`
	// Readings is how many readings make the baseline and the final figure.
	// Under the drift gate, 0 lets the judge size the two stretches.
	Readings int  `json:"readings"`
	Fast     bool `json:"fast,omitempty"`
}

// Type implements Payload.
func (*Plan) Type() Type { return "plan" }

// ClientsOn lists the clients that run on a host.
func (p *Plan) ClientsOn(host string) []Client {
	return slices.DeleteFunc(slices.Clone(p.Clients), func(c Client) bool { return c.Host != host })
}

// Hosts lists the hosts that have clients, sorted.
func (p *Plan) Hosts() []string {
	hosts := make([]string, len(p.Clients))
	for i, c := range p.Clients {
		hosts[i] = c.Host
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// Public is a copy of the plan without its secrets.
func (p *Plan) Public() *Plan {
	r := NewRedactor(p.Secrets())
	public := *p
	public.Broker = withoutCredentials(p.Broker)
	public.Management = withoutCredentials(p.Management)
	public.ManagementUser, public.ManagementPassword = "", ""
	public.Faults.Command = r.each(p.Faults.Command)
	public.Clients = slices.Clone(p.Clients)
	for i := range public.Clients {
		c := &public.Clients[i]
		c.Build, c.Command = r.each(c.Build), r.each(c.Command)
		c.Env, c.EnvNames = nil, slices.Sorted(maps.Keys(c.Env))
		c.Activity = maps.Clone(c.Activity)
		for name, value := range c.Activity {
			c.Activity[name] = r.Redact(value)
		}
		if c.Metrics != nil {
			c.Metrics = &Metrics{URL: withoutCredentials(c.Metrics.URL), Watch: c.Metrics.Watch}
		}
	}
	return &public
}

// withoutCredentials also drops the query, where some clients take a password.
func withoutCredentials(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return hidden
	}
	u.User, u.RawQuery = nil, ""
	return u.String()
}
