package scenario

import (
	"errors"
	"fmt"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/control"
)

// step is a command with the activity that it addresses, if it addresses one.
type step struct {
	Command
	activity *load.Activity
}

// Plan checks a whole script and prepares its activities. It starts nothing.
func Plan(script []Command, drivers *load.Registry, around load.Surroundings) (*Scenario, error) {
	s := &Scenario{stderr: around.Stderr, soaked: around.Client != "", current: map[string]*load.Activity{}}
	latest := map[string]*load.Activity{}
	busy := map[string]bool{}
	for _, c := range script {
		a := latest[c.Alias]
		switch {
		case c.Starts():
			var err error
			if a, err = drivers.Prepare(c.Values, around); err != nil {
				return nil, err
			}
			for base, n := a.Alias(), 2; generated(a) && latest[a.Alias()] != nil; n++ {
				a.Rename(fmt.Sprintf("%s-%d", base, n))
			}
			if busy[a.Alias()] {
				return nil, fmt.Errorf("the alias %q is started twice: stop or await the first, or give the second another", a.Alias())
			}
			latest[a.Alias()], busy[a.Alias()] = a, c.Verb == Start
			s.activities = append(s.activities, a)
		case c.Alias != "" && a == nil:
			return nil, fmt.Errorf("%s: no activity with the alias %q is started before it", c.Verb, c.Alias)
		case c.Verb == control.Set:
			if _, err := a.Params.CheckChanges(c.Values); err != nil {
				return nil, fmt.Errorf("set %s: %w", c.Alias, err)
			}
		case c.Verb == control.Stop || c.Verb == control.Await:
			busy[c.Alias] = false
		}
		s.steps = append(s.steps, step{c, a})
	}
	return s, nil
}

func generated(a *load.Activity) bool { return !a.Params.Has("alias") }

// claim takes every alias of the scenario in the state folder. A generated one that another process has is changed.
func (s *Scenario) claim(stateDir string) (map[string]*control.Server, error) {
	servers := map[string]*control.Server{}
	for _, a := range s.activities {
		if servers[a.Alias()] != nil && !generated(a) {
			continue
		}
		server, err := control.Listen(stateDir, a.Alias())
		for base, n := a.Alias(), 2; generated(a) && errors.Is(err, control.ErrTaken); n++ {
			a.Rename(fmt.Sprintf("%s-%d", base, n))
			server, err = control.Listen(stateDir, a.Alias())
		}
		if err != nil {
			release(servers)
			return nil, fmt.Errorf("cannot take the alias %q: %w", a.Alias(), err)
		}
		servers[a.Alias()] = server
	}
	return servers, nil
}

func release(servers map[string]*control.Server) {
	for _, server := range servers {
		server.Close()
	}
}
