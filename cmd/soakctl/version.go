package main

import (
	"fmt"
	"runtime"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/bus"
)

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:  "version",
		Usage: "tell the build",
		Action: func(*cli.Context) error {
			_, err := fmt.Printf("soakctl %s, %s %s/%s\n", bus.Build(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
