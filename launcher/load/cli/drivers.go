package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/amqp"
	"github.com/soakctl/soakctl/launcher/load/diag"
	"github.com/soakctl/soakctl/launcher/load/http"
	"github.com/soakctl/soakctl/launcher/load/mcp"
	"github.com/soakctl/soakctl/launcher/load/nats"
	"github.com/soakctl/soakctl/launcher/load/param"
)

var drivers = []load.Driver{
	amqp.Driver,
	diag.Driver,
	http.Driver,
	mcp.Driver,
	nats.Driver,
}

// listDrivers prints the named drivers, or all, with their parameters.
func listDrivers(w io.Writer, registry *load.Registry, names []string) error {
	if len(names) == 0 {
		names = registry.Names()
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, name := range names {
		d, err := registry.Find(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s: %s\n", d.Name, d.Summary)
		listParams(table, d.AllParams(), d.Fields)
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, "Every driver also takes:")
	listParams(table, load.Common, nil)
	return table.Flush()
}

func listParams(table io.Writer, specs []param.Spec, fields []string) {
	for _, s := range specs {
		var notes []string
		if s.Default != "" {
			notes = append(notes, "default "+s.Default)
		}
		if s.Also != nil {
			notes = append(notes, "also "+strings.Join(s.Also, ", "))
		}
		if s.Live {
			notes = append(notes, "live")
		}
		if slices.Contains(fields, s.Name) {
			notes = append(notes, "per op")
		}
		if notes != nil {
			s.Help += " (" + strings.Join(notes, "; ") + ")"
		}
		fmt.Fprintf(table, "  %s\t%s\n", s.Name, s.Help)
	}
}
