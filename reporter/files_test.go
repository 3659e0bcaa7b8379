package reporter

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/renameio/v2"
)

func TestWhatAKilledReporterLeftIsRemoved(t *testing.T) {
	dir := t.TempDir()
	path, swap := filepath.Join(dir, "soak.md"), filepath.Join(dir, ".soak.md.swp")
	left, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir))
	if err != nil {
		t.Fatal(err)
	}
	defer left.Close()
	if err := os.WriteFile(swap, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := replace(path, func(io.Writer) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if files, _ := filepath.Glob(filepath.Join(dir, "*")); !slices.Equal(files, []string{swap, path}) {
		t.Errorf("the folder has %v", files)
	}
}
