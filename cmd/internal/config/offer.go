package config

import "slices"

// Places are the folders of a workspace, absolute.
type Places struct {
	Workspace, StateDir, ReportDir string
}

// Places resolves the request for finding what its runs write.
func (r Request) Places() (Places, error) {
	res, err := r.resolver()
	if err != nil {
		return Places{}, err
	}
	return Places{Workspace: res.Workspace, StateDir: res.StateDir, ReportDir: res.ReportDir}, nil
}

// Startable lists every client that the file or the workspace's preset defines,
// whether or not `clients` picks it.
func (r Request) Startable() ([]string, error) {
	res, err := r.resolver()
	if err != nil {
		return nil, err
	}
	names, err := res.clientNames()
	if err != nil {
		return nil, err
	}
	others := res.defined()
	if res.checkout {
		for name := range res.Launch {
			others = append(others, name)
		}
		slices.Sort(others)
	}
	for _, name := range others {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}
