package main

import (
	"context"
	"slices"
	"time"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/cmd/internal/config"
	"github.com/soakctl/soakctl/cmd/internal/nightly"
	"github.com/soakctl/soakctl/launcher"
	"github.com/soakctl/soakctl/launcher/load/control"
	"github.com/soakctl/soakctl/reporter/console"
)

func (w consoleWorkspace) loads(ctx context.Context) (console.Loads, error) {
	loads := console.Loads{Clients: []console.Load{}, Activities: []console.Activity{}}
	r, err := w.request()
	if err != nil {
		return loads, err
	}
	plan, err := r.Standing()
	if err != nil {
		return loads, err
	}
	_, undefined := r.Startable()
	for _, c := range launcher.Status(plan).Clients {
		// A folder that defines nothing would list the preset's clients.
		if undefined == nil || c.Running {
			loads.Clients = append(loads.Clients, console.Load{
				Client: c.Client, PID: c.PID, SampleAgeSeconds: c.LastSampleAgeSeconds, PublishRate: c.PublishRate, ConsumeRate: c.ConsumeRate,
			})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	activities, err := control.List(ctx, w.StateDir)
	if err != nil {
		loads.Unlisted = err.Error()
	}
	for _, a := range activities {
		loads.Activities = append(loads.Activities, console.Activity{
			Alias: a.Alias, Driver: a.Driver, State: string(a.State), Threads: a.Threads, Published: a.Published, Failed: a.Failed,
		})
	}
	return loads, nil
}

func (w consoleWorkspace) nights() (console.Nights, error) {
	r, err := w.request()
	if err != nil {
		return console.Nights{}, err
	}
	var settings config.Night
	// Past nights can be read even where the next could not be run.
	if settings, err = r.Night(); settings.Dir == "" {
		return console.Nights{}, err
	}
	history, err := nightly.ReadHistory(settings.Dir)
	nights := console.Nights{Dir: history.Dir, Nights: []console.Night{}, Creeps: []console.Creep{}}
	for _, n := range slices.Backward(history.Nights) {
		night := console.Night{Date: n.Date, Status: string(n.Status), Commit: n.Commit, Reason: n.Reason, Legs: []console.Leg{}}
		for _, leg := range n.Legs {
			night.Legs = append(night.Legs, console.Leg{
				Name: leg.Name, Status: string(leg.Status), Reasons: leg.Reasons, Files: leg.Files, Openable: leg.Files.Log+leg.Files.JSON != "",
			})
		}
		nights.Nights = append(nights.Nights, night)
	}
	for _, c := range history.Creeps {
		creep := console.Creep{Sentence: c.String(), Title: c.Label()}
		creep.Unit = map[event.Kind]string{event.Memory: "MB", event.Latency: "ms", nightly.Recovery: "s"}[c.Kind]
		for _, point := range c.Points {
			if c.Kind == event.Memory {
				point.Value /= 1024
			}
			creep.Dates, creep.Values = append(creep.Dates, point.Date), append(creep.Values, point.Value)
		}
		nights.Creeps = append(nights.Creeps, creep)
	}
	return nights, err
}
