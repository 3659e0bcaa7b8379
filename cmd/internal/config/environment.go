package config

import (
	"os"
	"strings"
)

// variables are cMCP's. They apply under the drift gate and to the nightly.
var variables = []struct{ name, key string }{
	{"SOAK_DURATION", "durationSeconds"},
	{"SOAK_WARMUP", "warmupSeconds"},
	{"SOAK_INTERVAL", "sampleSeconds"},
	{"SOAK_CHURN", "churn"},
	{"SOAK_OUT", "csv"},
	{"SOAK_NIGHTLY_DIR", "nightly.dir"},
}

// environment is the layer that the variables make. An empty one is unset.
func environment() (Layer, error) {
	var layers []Layer
	for _, v := range variables {
		if value := strings.TrimSpace(os.Getenv(v.name)); value != "" {
			layer, err := Set(v.name, v.key, value)
			if err != nil {
				return Layer{}, err
			}
			layers = append(layers, layer)
		}
	}
	return Merge(layers...), nil
}
