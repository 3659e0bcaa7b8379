// Command soak-load is the activity engine, which `soakctl load` runs in its own place.
package main

import (
	"os"

	"github.com/soakctl/soakctl/launcher/load/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
