// Command soak-bench measures soakctl beside its peers, in one run, and prints
// the ratios. It exits 1 where a target is missed.
//
//	go -C cmd/soak-bench run . [-short] [NAME...]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// comparison is one named piece of work, measured for us and for a peer.
type comparison struct {
	name string
	run  func(context.Context, *bench) ([]row, error)
}

var comparisons = []comparison{
	// One line for each file.
	{"reading", compareReading},
	{"sampler", compareSampler},
	{"scale", compareScale},
	{"verdict", compareVerdict},
	{"replay", compareReplay},
	{"proxy", compareProxy},
	{"http", compareHTTP},
	{"diag", compareDiag},
	{"rate", compareRate},
	{"loadmem", compareLoadMemory},
}

func main() {
	// A comparison that must count a server's CPU apart from its own starts
	// this program again as that server.
	if role, ok := roles[os.Getenv(roleVariable)]; ok {
		if err := role(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, "soak-bench:", err)
			os.Exit(2)
		}
		return
	}
	short := flag.Bool("short", false, "use small inputs, to check that the comparisons run")
	flag.Parse()
	held, err := measure(*short, flag.Args())
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak-bench:", err)
		os.Exit(2)
	}
	if !held && !*short {
		os.Exit(1)
	}
}

func measure(short bool, names []string) (held bool, err error) {
	var known []string
	for _, c := range comparisons {
		known = append(known, c.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return false, fmt.Errorf("no comparison is called %q: there are %v", name, known)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b, err := newBench(ctx, short)
	if err != nil {
		return false, err
	}
	defer b.close()

	held = true
	for _, c := range comparisons {
		if len(names) > 0 && !slices.Contains(names, c.name) {
			continue
		}
		rows, err := c.run(ctx, b)
		if err != nil {
			return false, fmt.Errorf("%s: %w", c.name, err)
		}
		for _, r := range rows {
			fmt.Printf("%-9s %s\n", c.name, r)
			held = held && r.holds()
		}
	}
	return held, nil
}
