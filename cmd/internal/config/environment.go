package config

import (
	"os"
	"strings"
)

// variables are cMCP's. They apply under the drift gate.
var variables = []struct{ name, key string }{
	{"SOAK_DURATION", "durationSeconds"},
	{"SOAK_WARMUP", "warmupSeconds"},
	{"SOAK_INTERVAL", "sampleSeconds"},
	{"SOAK_CHURN", "churn"},
	{"SOAK_OUT", "csv"},
}

// NightDirVariable names the folder that holds the nights.
const NightDirVariable = "SOAK_NIGHTLY_DIR"

// environment is the layer that the variables make.
func environment() (Layer, error) {
	var layers []Layer
	for _, v := range variables {
		layer, err := variableLayer(v.name, v.key)
		if err != nil {
			return Layer{}, err
		}
		layers = append(layers, layer)
	}
	return Merge(layers...), nil
}

// variableLayer takes an empty variable for an unset one.
func variableLayer(name, key string) (Layer, error) {
	value := strings.TrimSpace(os.Getenv(name))
	if value == "" {
		return Layer{}, nil
	}
	return Set(name, key, value)
}
