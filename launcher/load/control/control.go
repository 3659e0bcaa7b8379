// Package control lets one process reach an activity in another, over a Unix
// socket in the state folder that only its user can open. It reads and writes
// no events.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/param"
)

// Request is a command for one activity.
type Request struct {
	Verb    string       `json:"verb"`
	Changes param.Values `json:"changes,omitempty"`
}

// The verbs of a Request.
const (
	Status = "status"
	Set    = "set"
	Stop   = "stop"
	Await  = "await"
)

type reply struct {
	Status load.Status `json:"status"`
	Error  string      `json:"error,omitempty"`
}

const (
	maxMessage = 1 << 20
	// answerLimit bounds every exchange but an await, so that a suspended process holds nobody up.
	answerLimit = 15 * time.Second
)

// ErrNotRunning says that no activity has the alias.
var ErrNotRunning = errors.New("no activity is running")

// Ask sends a request to the activity called alias, and returns its status afterwards.
func Ask(ctx context.Context, stateDir, alias string, request Request) (load.Status, error) {
	status, err := exchange(ctx, socketPath(stateDir, alias), request)
	if errors.Is(err, ErrNotRunning) {
		err = fmt.Errorf("%w under the alias %q in %s: `soakctl load status` lists those that are", err, alias, stateDir)
	}
	return status, err
}

// List returns the status of every activity in the state folder, by alias.
func List(ctx context.Context, stateDir string) ([]load.Status, error) {
	sockets, err := os.ReadDir(socketDir(stateDir))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	var all []load.Status
	for _, socket := range sockets {
		status, err := exchange(ctx, filepath.Join(socketDir(stateDir), socket.Name()), Request{Verb: Status})
		if err == nil {
			all = append(all, status)
		} else if !errors.Is(err, ErrNotRunning) {
			return nil, err
		}
	}
	slices.SortFunc(all, func(a, b load.Status) int { return strings.Compare(a.Alias, b.Alias) })
	return all, nil
}

func exchange(ctx context.Context, path string, request Request) (load.Status, error) {
	conn, err := dial(path)
	if err != nil {
		return load.Status{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if request.Verb != Await {
		_ = conn.SetDeadline(time.Now().Add(answerLimit))
	}
	var answer reply
	if err = json.NewEncoder(conn).Encode(request); err == nil {
		err = receive(conn, &answer)
	}
	switch {
	case err != nil:
		return load.Status{}, fmt.Errorf("the activity's process did not answer: %w", err)
	case answer.Error != "":
		return load.Status{}, errors.New(answer.Error)
	}
	return answer.Status, nil
}

func receive[T Request | reply](conn net.Conn, message *T) error {
	return json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(message)
}
