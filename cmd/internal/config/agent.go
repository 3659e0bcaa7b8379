package config

import (
	"fmt"
	"slices"

	"github.com/soakctl/soakctl/bus/event"
)

// AgentPlan is what an agent runs when it is invited to a run. The schedule,
// the limits and the choice of faults and clients are the run's. Every program,
// path and address comes from the agent's own file.
func (r Request) AgentPlan(host string, run *event.Plan) (*event.Plan, error) {
	res, err := r.resolver()
	if err != nil {
		return nil, err
	}
	res.Keep, res.Gate = run.Keep, run.Gate
	res.DurationSeconds, res.SampleSeconds = run.Schedule.DurationSeconds, run.Schedule.SampleSeconds
	plan := res.base()
	plan.Schedule, plan.Limits = run.Schedule, run.Limits
	defined := res.defined()
	for _, wanted := range run.ClientsOn(host) {
		launch := res.Launch[wanted.Name]
		if !slices.Contains(defined, wanted.Name) || len(launch.Command) == 0 && len(launch.Activity) == 0 {
			return nil, fmt.Errorf("its file defines no client %q", wanted.Name)
		}
		launch.Host = ""
		client, err := res.client(wanted.Name, launch)
		if err != nil {
			return nil, err
		}
		client.Host = host
		plan.Clients = append(plan.Clients, client)
	}
	if err := checkNames("client", defined); err != nil {
		return nil, err
	}

	res.Faults = Names{"none"}
	if len(run.Faults.Kinds) > 0 {
		res.Faults = nil
	}
	for _, kind := range run.Faults.Kinds {
		if !slices.Contains(event.FaultKinds, kind) {
			return nil, fmt.Errorf("it knows no fault %q", kind)
		}
		res.Faults = append(res.Faults, string(kind))
	}
	res.FaultSeconds, res.Seed = run.Faults.Seconds, int(run.Faults.Seed)
	if plan.Faults, err = res.faults(); err != nil {
		return nil, err
	}
	return plan, res.addresses(plan)
}
