// Package config turns presets, a soak file, the environment and flags into a
// plan. Each of them is a Layer of the same shape, checked against Settings,
// and a later layer is laid over an earlier one. It reads and writes no events.
package config

import "github.com/soakctl/soakctl/bus/event"

// Settings is the soak file. The yaml tags are its keys, and the doc and oneof
// tags feed both the checks and the published JSON Schema.
type Settings struct {
	Workspace string `yaml:"workspace" doc:"The folder that relative paths start from."`
	ReportDir string `yaml:"reportDir" doc:"Where the reports are written."`
	StateDir  string `yaml:"stateDir" doc:"Where pid files, the loads' output and the event log are kept."`
	JUnit     string `yaml:"junit" doc:"A file to write JUnit XML to."`
	CSV       string `yaml:"csv" doc:"Where a drift run writes its CSV."`

	Broker             string `yaml:"broker" doc:"The URL that the clients connect to: ${broker}."`
	Management         string `yaml:"management" doc:"RabbitMQ's management API."`
	ManagementUser     string `yaml:"managementUser" doc:"Defaults to the broker URL's user."`
	ManagementPassword string `yaml:"managementPassword" doc:"Defaults to the broker URL's password."`

	Clients Names             `yaml:"clients" doc:"The clients to soak."`
	Launch  map[string]Launch `yaml:"launch" doc:"How each client is started."`
	Keep    bool              `yaml:"keep" doc:"Leave running the loads that the run started."`
	Churn   bool              `yaml:"churn" doc:"Under the drift gate, have the load replace its server every 15 seconds."`

	Cycles            int     `yaml:"cycles" doc:"How many faults."`
	CycleSeconds      float64 `yaml:"cycleSeconds" doc:"Seconds between faults."`
	WarmupSeconds     float64 `yaml:"warmupSeconds" doc:"Seconds before the baseline."`
	SampleSeconds     float64 `yaml:"sampleSeconds" doc:"Seconds between periodic readings."`
	CooldownSeconds   float64 `yaml:"cooldownSeconds" doc:"Seconds between the last cycle and the final readings."`
	DurationSeconds   float64 `yaml:"durationSeconds" doc:"The length of a drift run, warm-up included."`
	Readings          int     `yaml:"readings" doc:"How many readings make the baseline and the final figure."`
	ReadingGapSeconds float64 `yaml:"readingGapSeconds" doc:"Seconds between those readings."`
	StartupSeconds    float64 `yaml:"startupSeconds" doc:"How long a client has to become ready."`
	Fast              bool    `yaml:"fast" doc:"Fire each fault as soon as every client has recovered."`

	Faults              Names   `yaml:"faults" doc:"The faults, used in turn." oneof:"socket,reset,close,outage,handshake,stall,blackhole,management,command,network,none"`
	FaultSeconds        float64 `yaml:"faultSeconds" doc:"How long outage, handshake and stall last."`
	FaultCommand        Words   `yaml:"faultCommand" doc:"The program that the command fault runs."`
	FaultCommandSeconds float64 `yaml:"faultCommandSeconds" doc:"Its time limit."`
	Only                Names   `yaml:"only" doc:"Watch and cut only the connections to these HOST:PORT peers."`
	Scope               string  `yaml:"scope" doc:"Whose connections the management fault closes." oneof:"clients,all"`
	Seed                int     `yaml:"seed" doc:"The seed of the jitter."`

	Gate             event.Gate `yaml:"gate" doc:"The rules of the verdict." oneof:"endurance,allowances,drift"`
	Allowances       Allowances `yaml:"allowances" doc:"The growth allowed over the baseline."`
	ErrorRate        float64    `yaml:"errorRate" doc:"The share of calls that may fail, from 0 to 1."`
	StallSeconds     float64    `yaml:"stallSeconds" doc:"How long a counter may stand still, or a recovery take."`
	BlackholeSeconds float64    `yaml:"blackholeSeconds" doc:"How long a recovery from a blackhole may take."`
	Instrument       Names      `yaml:"instrument" doc:"What the drift gate judges of the load engine's own process." oneof:"descriptors,threads,memory"`
	KnownUpstream    []Known    `yaml:"knownUpstream" doc:"Leaks that are allowed up to a ceiling."`
	Strict           bool       `yaml:"strict" doc:"Fail on suspect findings too."`

	Nightly Nightly `yaml:"nightly" doc:"What soakctl nightly runs."`
}

// Launch says how one client is started.
type Launch struct {
	Dir      string            `yaml:"dir" doc:"The working folder. Defaults to the workspace."`
	Build    Words             `yaml:"build" doc:"A program to run first."`
	Command  Words             `yaml:"command" doc:"The program to watch."`
	Activity map[string]Value  `yaml:"activity" doc:"The load engine's parameters, in place of a command."`
	Env      map[string]string `yaml:"env" doc:"Variables laid over the environment."`
	Samples  *bool             `yaml:"samples" doc:"Whether the client must print sample lines. Defaults to true."`
	Metrics  *Metrics          `yaml:"metrics" doc:"Gauges to read from a Prometheus endpoint."`
	Host     string            `yaml:"host" doc:"The agent that runs this client."`
}

// Metrics names a Prometheus endpoint.
type Metrics struct {
	URL   string `yaml:"url" doc:"The endpoint."`
	Watch Names  `yaml:"watch" doc:"The names of the metrics to judge."`
}

// Allowances is the growth allowed.
type Allowances struct {
	Descriptors   int     `yaml:"descriptors" doc:"Open descriptors over the baseline."`
	Threads       int     `yaml:"threads" doc:"Threads over the baseline."`
	Processes     int     `yaml:"processes" doc:"Processes over the baseline."`
	MemoryFactor  float64 `yaml:"memoryFactor" doc:"Resident memory, as a multiple of the baseline."`
	LatencyFactor float64 `yaml:"latencyFactor" doc:"p99 latency, as a multiple of the baseline. 0 leaves it unjudged."`
}

// Known is one known-upstream leak.
type Known struct {
	Client      string     `yaml:"client" doc:"The client that has the leak."`
	Kind        event.Kind `yaml:"kind" doc:"What it leaks." oneof:"descriptors,threads,memory,processes"`
	Why         string     `yaml:"why" doc:"Why it is allowed."`
	Factor      *float64   `yaml:"factor" doc:"The ceiling's multiple of the baseline. Defaults to 1."`
	PerRecovery float64    `yaml:"perRecovery" doc:"Added to the ceiling for each recovery. Memory is in kB."`
	Plus        float64    `yaml:"plus" doc:"Added to the ceiling once. Memory is in kB."`
}

// Nightly is the nightly's own section.
type Nightly struct {
	Dir            string  `yaml:"dir" doc:"The folder that holds the dated folders."`
	Rebuild        []Words `yaml:"rebuild" doc:"Programs to run before the legs."`
	KeepDays       int     `yaml:"keepDays" doc:"Delete nights older than this. 0 keeps everything."`
	OnFailure      Words   `yaml:"onFailure" doc:"A program to run after a failed night."`
	CommandSeconds float64 `yaml:"commandSeconds" doc:"The time limit of each step of the rebuild, and of onFailure."`
	Legs           []Leg   `yaml:"legs" doc:"The soaks, run one after another."`
}

// Leg is one soak of a nightly: a name, and keys laid over the file's others.
type Leg struct {
	Name     string `yaml:"name" doc:"Names the leg's files."`
	Settings `yaml:",inline"`
}

// Names is a list, or one string with commas.
type Names []string

// Words is a program and its arguments: a list, or one string that is split as
// a shell splits words. No shell runs it.
type Words []string

// Value is a scalar's text, or a list or map as JSON text.
type Value string
