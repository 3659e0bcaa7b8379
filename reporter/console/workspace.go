// Package console serves a workspace to a browser: the running soak, the
// reports, the nights and the loads. It follows each run as a subscriber,
// reads every event, writes none and judges nothing.
package console

import (
	"context"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/reporter/web"
)

// Workspace is what the console shows, and what it needs from the other stages.
type Workspace struct {
	// Dir, StateDir and ReportDir are absolute.
	Dir, StateDir, ReportDir string

	Soaks Soaks
	Judge Judge
	// Loads lists the clients and the load engine's activities as they are now.
	Loads func(context.Context) (Loads, error)
	// Nights lists what the nightly has left, the newest first.
	Nights func(context.Context) (Nights, error)
}

// Soaks starts and stops the workspace's soak.
type Soaks interface {
	Offer() (Offer, error)
	// Start returns once the soak runs. It gets only clients and faults that Offer lists.
	Start(context.Context, Order) error
	// Stop asks the soak whose conductor has the pid to end.
	Stop(pid int) error
}

// Order is a soak to start. What it leaves out is as the workspace has it.
type Order struct {
	Cycles          *int              `json:"cycles,omitempty"`
	CycleSeconds    *float64          `json:"cycleSeconds,omitempty"`
	WarmupSeconds   *float64          `json:"warmupSeconds,omitempty"`
	DurationSeconds *float64          `json:"durationSeconds,omitempty"`
	Fast            *bool             `json:"fast,omitempty"`
	Clients         []string          `json:"clients"`
	Faults          []event.FaultKind `json:"faults"`
}

// Offer is what an Order can choose from.
type Offer struct {
	// Usual has the workspace's own settings, and lacks those that its gate has no use for.
	Usual   Order             `json:"usual"`
	Clients []string          `json:"clients"`
	Faults  []event.FaultKind `json:"faults"`
	// Broker has no credentials.
	Broker string `json:"broker,omitempty"`
}

// Judge judges recorded runs. A path is that of a log or another tool's readings.
type Judge interface {
	// Limits gives those that the run was judged under.
	Limits(ctx context.Context, path string) (Limits, error)
	// Again keeps the recorded limits where limits is nil.
	Again(ctx context.Context, path string, limits *Limits) (web.View, error)
	Compare(ctx context.Context, pathA, pathB string) (Comparison, error)
}

// Limits are the limits that a page can change.
type Limits struct {
	Gate          event.Gate `json:"gate"`
	Descriptors   int        `json:"descriptors"`
	Threads       int        `json:"threads"`
	Processes     int        `json:"processes"`
	MemoryFactor  float64    `json:"memoryFactor"`
	LatencyFactor float64    `json:"latencyFactor"`
	ErrorRate     float64    `json:"errorRate"`
	StallSeconds  float64    `json:"stallSeconds"`
	Strict        bool       `json:"strict"`
}

// Comparison says how run B stands against run A.
type Comparison struct {
	Worse bool `json:"worse"`
	// Incomparable says why the runs cannot show that B is no worse.
	Incomparable string `json:"incomparable,omitempty"`
	// Figures has the change in its last column.
	Figures web.Table `json:"figures"`
}

// Loads is what runs in the workspace.
type Loads struct {
	Clients    []Load     `json:"clients"`
	Activities []Activity `json:"activities"`
	// Unlisted says why the activities could not be listed.
	Unlisted string `json:"unlisted,omitempty"`
}

// Load is one client. A nil field has nothing to report.
type Load struct {
	Client           string   `json:"client"`
	PID              *int     `json:"pid"`
	SampleAgeSeconds *float64 `json:"sampleAgeSeconds"`
	PublishRate      *float64 `json:"publishRate"`
	ConsumeRate      *float64 `json:"consumeRate"`
}

// Activity is one activity of the load engine.
type Activity struct {
	Alias     string `json:"alias"`
	Driver    string `json:"driver"`
	State     string `json:"state"`
	Threads   int    `json:"threads"`
	Published int64  `json:"published"`
	Failed    int64  `json:"failed"`
}

// Nights is the nightly's history.
type Nights struct {
	Dir    string  `json:"dir"`
	Nights []Night `json:"nights"`
	Creeps []Creep `json:"creeps"`
}

// Night is one dated folder.
type Night struct {
	Date   string `json:"date"`
	Status string `json:"status"`
	Commit string `json:"commit,omitempty"`
	// Reason says why it failed, where no leg does.
	Reason string `json:"reason,omitempty"`
	Legs   []Leg  `json:"legs"`
}

// Leg is one soak of a night.
type Leg struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	// Reasons has its first failures.
	Reasons []string `json:"reasons,omitempty"`
	// Files has those that exist. Without any, the leg cannot be opened.
	Files    event.Files `json:"-"`
	Openable bool        `json:"openable"`
}

// Creep is a figure that rises from night to night.
type Creep struct {
	Sentence string     `json:"sentence"`
	Title    string     `json:"title"`
	Unit     string     `json:"unit,omitempty"`
	Dates    []string   `json:"dates"`
	Values   web.Values `json:"values"`
}
