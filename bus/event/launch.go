package event

// Launch asks the launcher to adopt, or build and start, its host's clients.
type Launch struct{}

// Started says that a client's process exists. It may not be ready yet.
type Started struct {
	Client string `json:"client"`
	PID    int    `json:"pid"`
	// Start is the process's start time in the system's own unit. With PID it
	// identifies the process.
	Start uint64 `json:"start"`
	// Adopted marks a process that this run did not start and will not stop.
	Adopted bool `json:"adopted,omitempty"`
	// Output is the file that the client prints to, if known, and Offset is
	// where this launch's output begins in it.
	Output string `json:"output,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	// Keeper is where the client's ancestor lends out its sockets.
	Keeper string `json:"keeper,omitempty"`
}

// Launched says that every client of the host is ready.
type Launched struct {
	Answer
}

// Exited says that a client's first process ended before the run stopped it.
type Exited struct {
	Client string `json:"client"`
	// Code or Signal is how it ended. An adopted process may have neither.
	Code   *int   `json:"code,omitempty"`
	Signal string `json:"signal,omitempty"`
	// Guard says why the keeper stopped a client that was exhausting the
	// machine, and Exhausted what it was using up.
	Guard     string `json:"guard,omitempty"`
	Exhausted Kind   `json:"exhausted,omitempty"`
	// Tail is its last lines of output.
	Tail []string `json:"tail,omitempty"`
}

// Stop asks the launcher to stop the loads that the run started, unless the plan keeps them.
type Stop struct{}

// Stopped says that they are gone.
type Stopped struct {
	Answer
	Clients []string `json:"clients,omitempty"`
}

// Type implements Payload.
func (*Launch) Type() Type { return "launch" }

// Type implements Payload.
func (*Started) Type() Type { return "started" }

// Type implements Payload.
func (*Launched) Type() Type { return "launched" }

// Type implements Payload.
func (*Exited) Type() Type { return "exited" }

// Type implements Payload.
func (*Stop) Type() Type { return "stop" }

// Type implements Payload.
func (*Stopped) Type() Type { return "stopped" }

// For implements Command.
func (*Launch) For(s Stage) bool { return s == Launcher }

// For implements Command.
func (*Stop) For(s Stage) bool { return s == Launcher }
