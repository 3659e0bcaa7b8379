package config

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"github.com/soakctl/soakctl/launcher/load/cli"
)

const examples = "../../../deploy/examples"

func TestTheExamplesLoad(t *testing.T) {
	wanted := map[string][]string{
		"rabbitmq.yaml":    {"transient", "persistent"},
		"redis.yaml":       {"redis-py"},
		"mqtt.yaml":        {"subscriber"},
		"mcp-nightly.yaml": {"stdio", "http"},
	}
	paths, _ := filepath.Glob(filepath.Join(examples, "*.yaml"))
	if len(paths) != len(wanted) {
		t.Fatalf("the examples are %v, and this test knows %d", paths, len(wanted))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var clients []string
			for _, request := range soaksOf(t, path) {
				plan, err := request.Plan()
				if err != nil {
					t.Fatal(err)
				}
				t.Setenv("SOAK_BROKER", plan.Broker)
				for _, client := range plan.Clients {
					clients = append(clients, client.Name)
					if activity, _ := json.Marshal(client.Activity); len(client.Activity) > 0 && cli.Main([]string{"check", string(activity)}) != 0 {
						t.Errorf("the load engine refuses %s", activity)
					}
				}
			}
			if want := wanted[filepath.Base(path)]; !slices.Equal(clients, want) {
				t.Errorf("it soaks %v, want %v", clients, want)
			}
		})
	}
}

// soaksOf gives a file's own soak, or its nightly's legs.
func soaksOf(t *testing.T, path string) (soaks []Request) {
	t.Helper()
	request, err := Request{}.WithFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !request.File.Has("nightly") {
		return []Request{request}
	}
	night, err := request.Night()
	if err != nil {
		t.Fatal(err)
	}
	for _, leg := range night.Legs {
		soaks = append(soaks, leg.Request)
	}
	return soaks
}
