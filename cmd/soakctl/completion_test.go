package main

import (
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestOffers(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"rep":                      "replay",
		"__":                       "",
		"loads ":                   "up status down",
		"loads status --j":         "--json",
		"endurance --cyc":          "--cycles --cycle-seconds",
		"replay x.tsv --str":       "--strict",
		"replay --cyc":             "",
		"run --gate ":              "endurance allowances drift",
		"run --gate=d":             "--gate=drift",
		"run --faults reset,bl":    "reset,blackhole",
		"run --fast --faults=hand": "--faults=handshake",
		"run -f ":                  "",
		"run --broker --f":         "",
		"run -- program --f":       "",
		"load --":                  "",
		"nonsense ":                "",
		"completion ":              "bash fish zsh",
	} {
		var got []string
		for _, o := range offers(&cli.Command{Subcommands: newApp().Commands}, strings.Split(line, " ")) {
			got = append(got, o.word)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q offers %q, want %q", line, got, want)
		}
	}
}
