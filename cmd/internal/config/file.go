package config

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"reflect"

	"github.com/soakctl/soakctl/bus/yamltree"
)

// DefaultFile is the soak file that is used, where a workspace has one and no other is named.
const DefaultFile = "soak.yaml"

// Load reads a soak file.
func Load(path string) (Layer, error) {
	file, err := os.Open(ExpandHome(path))
	if err != nil {
		return Layer{}, fmt.Errorf("cannot read the soak file: %w", err)
	}
	defer file.Close()
	return read(path, file)
}

// Parse checks a soak file's text. The source names it in errors.
func Parse(source string, text []byte) (Layer, error) { return read(source, bytes.NewReader(text)) }

func read(source string, file io.Reader) (Layer, error) {
	root, err := yamltree.Read(file)
	if err != nil {
		return Layer{}, fmt.Errorf("%s: %w", source, err)
	}
	return Layer{root}, checker{source: source}.check(root, reflect.TypeFor[Settings](), field{})
}
