package load

import (
	"cmp"
	"context"
	"io"
	"log"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/soakctl/soakctl/launcher/load/leak"
	"github.com/soakctl/soakctl/launcher/load/param"
	"github.com/soakctl/soakctl/launcher/load/workload"
)

// Surroundings are what an activity takes from the process that runs it.
type Surroundings struct {
	// Client is the activity's name in a soak, and empty outside one.
	Client string
	// Broker is the default url, for a driver whose scheme it has.
	Broker string
	Stderr io.Writer
}

// Prepare checks an activity's parameters, workload and bindings, and starts nothing.
func (r *Registry) Prepare(given param.Values, around Surroundings) (*Activity, error) {
	var file workload.File
	path := cmp.Or(given["workload"], given["yaml"])
	if path != "" {
		var err error
		if file, err = workload.Read(path); err != nil {
			return nil, err
		}
	}
	driver, err := r.Find(cmp.Or(given["driver"], given["type"], file.Params["driver"], file.Params["type"]))
	if err != nil {
		return nil, err
	}
	ownServer := cmp.Or(given["command"], file.Params["command"]) != ""
	params, err := param.New(slices.Concat(Common, driver.AllParams()), around.defaults(driver, ownServer), file.Params, given)
	if err != nil {
		return nil, err
	}

	a := &Activity{
		Params: params,
		Meter:  newMeter(driver.Consumes, leak.Planter(params)),
		driver: driver,
		log:    log.New(around.Stderr, "", 0),
		pace:   newPacer(),
		policy: param.Get(params, "errors", parsePolicy),
		done:   make(chan struct{}),
	}
	a.policy.tries = params.Count("maxtries")
	a.running, a.halt = context.WithCancel(context.Background())
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if checkAlias(stem) != nil || path == "" {
		stem = driver.Name
	}
	a.Rename(cmp.Or(params.String("alias"), around.Client, stem))

	setup := &Setup{
		Params: params, Meter: a.Meter, Log: a.log, Soaked: around.Client != "",
		Abort: a.abort, Excuse: a.pace.excuse, Stopping: a.running.Done(),
	}
	if err := setup.plan(driver, file); err != nil {
		return nil, err
	}
	cycles := param.Range{To: math.MaxInt64}
	if params.Has("cycles") {
		cycles = param.Get(params, "cycles", param.ParseRange)
	}
	a.cycles = newSequence(cycles, cmp.Or(params.Count("stride"), int64(len(setup.sequence))))
	if a.client, err = driver.New(setup); err != nil {
		return nil, err
	}
	return a, nil
}

func (s Surroundings) defaults(d Driver, ownServer bool) param.Values {
	defaults := param.Values{}
	if len(d.Schemes) == 0 {
		return defaults
	}
	// A soak breaks connections on purpose, and its judge reads the count.
	if s.Client != "" {
		defaults["errors"] = "count"
	}
	scheme, _, _ := strings.Cut(strings.ToLower(s.Broker), "://")
	if slices.Contains(d.Schemes, scheme) && !ownServer {
		defaults["url"] = s.Broker
	}
	return defaults
}
