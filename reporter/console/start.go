package console

import (
	"errors"
	"net/http"
	"slices"

	"github.com/soakctl/soakctl/bus/statedir"
)

// runName names a soak, as the bus does.
type runName struct {
	Run string `json:"run"`
}

// busy says why no soak can start now. It tries the folder's lock, and so keeps out of a starting soak's way.
func (s *server) busy(*http.Request) (reason string, _ error) {
	s.starting.Lock()
	defer s.starting.Unlock()
	if err := statedir.Busy(s.StateDir); err != nil {
		reason = err.Error()
	}
	return reason, nil
}

func (s *server) start(r *http.Request) (runName, error) {
	order, err := body[Order](r)
	if err != nil {
		return runName{}, err
	}
	s.starting.Lock()
	defer s.starting.Unlock()
	if err := statedir.Busy(s.StateDir); err != nil {
		return runName{}, refuse(http.StatusConflict, "%w in this workspace: wait for it, or stop it", err)
	}
	offer, err := s.Soaks.Offer()
	if err == nil {
		err = errors.Join(offered("client", order.Clients, offer.Clients), offered("fault", order.Faults, offer.Faults))
	}
	if err == nil {
		err = s.Soaks.Start(r.Context(), order)
	}
	if err != nil {
		return runName{}, err
	}
	// A run that is already over has no name to give.
	current, _ := statedir.Running(s.StateDir)
	return runName{current.Run}, nil
}

func offered[T ~string](what string, chosen, choices []T) error {
	for _, name := range chosen {
		if !slices.Contains(choices, name) {
			return refuse(http.StatusBadRequest, "this workspace has no %s %q", what, name)
		}
	}
	return nil
}

func (s *server) stop(r *http.Request) (runName, error) {
	asked, err := body[runName](r)
	if err != nil {
		return asked, err
	}
	current, err := statedir.Running(s.StateDir)
	// A page that has slept must not stop a later run than the one that it shows.
	if errors.Is(err, statedir.ErrNoRun) || err == nil && current.Run != asked.Run {
		return asked, refuse(http.StatusConflict, "that soak is not running")
	}
	if err != nil {
		return asked, err
	}
	return asked, s.Soaks.Stop(current.PID)
}
