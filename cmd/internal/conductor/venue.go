package conductor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/soakctl/soakctl/bus"
	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/bus/server"
	"github.com/soakctl/soakctl/bus/statedir"
)

// venue is the run's stream, on the embedded server or an outside one.
type venue struct {
	run      string
	plan     *event.Plan
	conn     *bus.Conn
	embedded *server.Server
}

func openVenue(ctx context.Context, run string, plan *event.Plan, outside *bus.Access) (v *venue, err error) {
	v = &venue{run: run, plan: plan}
	access := outside
	if outside == nil {
		if v.embedded, err = server.Start(run, filepath.Join(plan.StateDir, ".soak-bus")); err != nil {
			return nil, err
		}
		access = &v.embedded.Member
	}
	if v.conn, err = bus.Connect(*access, "soakctl"); err == nil {
		if v.embedded != nil {
			// A server that cannot write answers nothing, and nobody should wait for it.
			v.embedded.OnTrouble(v.conn.Close)
		}
		err = v.conn.CreateStream(ctx, run)
	}
	if err != nil {
		err = v.explain(err)
		v.close()
		return nil, err
	}
	return v, nil
}

// announce tells subscribers in this workspace where the run is.
func (v *venue) announce() error {
	current := statedir.Current{
		Run: v.run, PID: os.Getpid(), Log: v.plan.Files.Log,
		Stream: bus.StreamName(v.run), Subject: bus.Subject(v.run, ">"),
	}
	if v.embedded != nil {
		reader := v.embedded.Reader
		current.URL, current.User, current.Password = reader.URL, reader.User, reader.Password
	}
	return statedir.Announce(v.plan.StateDir, current)
}

// explain gives the embedded server's own trouble in place of the failure that it causes.
func (v *venue) explain(err error) error {
	if v.embedded != nil && v.embedded.Trouble() != nil {
		return fmt.Errorf("cannot keep the run's events in %s: %w", v.plan.StateDir, v.embedded.Trouble())
	}
	return err
}

func (v *venue) close() {
	statedir.Withdraw(v.plan.StateDir)
	if v.conn != nil {
		if v.embedded == nil {
			ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
			defer cancel()
			// The verdict stands even if a bus that has gone away keeps the stream.
			_ = v.conn.DeleteStream(ctx, v.run)
		}
		v.conn.Close()
	}
	if v.embedded != nil {
		v.embedded.Close()
	}
}
