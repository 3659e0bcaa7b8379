package event

import "strings"

// Stage names one of the programs on the bus.
type Stage string

// The stages, and soakctl itself.
const (
	Conductor Stage = "conductor"
	Launcher  Stage = "launcher"
	Sampler   Stage = "sampler"
	Faulter   Stage = "faulter"
	Judge     Stage = "judge"
	Reporter  Stage = "reporter"
	// Importer is the source of events that were made from another tool's recording.
	Importer Stage = "import"
)

// Source says who published an event: "sampler", or "sampler@HOST" on an agent.
type Source string

// On gives the source of the stage on a host. The conductor's own host is "".
func (s Stage) On(host string) Source {
	if host == "" {
		return Source(s)
	}
	return Source(string(s) + "@" + host)
}

// Stage is the part before the host.
func (s Source) Stage() Stage {
	stage, _, _ := strings.Cut(string(s), "@")
	return Stage(stage)
}

// Host is the agent's name, or "" on the conductor's machine.
func (s Source) Host() string {
	_, host, _ := strings.Cut(string(s), "@")
	return host
}
