package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/bus"
)

// busFlags reach an existing NATS server. The variables are those of NATS's own command line.
func busFlags() []cli.Flag {
	file := func(name, usage, variable string) cli.Flag {
		return &cli.StringFlag{Name: name, Usage: usage, EnvVars: []string{variable}, Category: "Bus", TakesFile: true}
	}
	return []cli.Flag{
		&cli.StringFlag{
			Name: "bus", Category: "Bus",
			Usage: "the `URL` of a NATS JetStream server, or several with commas; NATS_USER, NATS_PASSWORD and NATS_TOKEN apply",
		},
		file("bus-creds", "the bus's credentials `FILE`", "NATS_CREDS"),
		file("bus-nkey", "the `FILE` of an NKey seed", "NATS_NKEY"),
		file("bus-ca", "the `FILE` of the authority that signed the bus's certificate", "NATS_CA"),
		file("bus-cert", "the `FILE` of a client certificate", "NATS_CERT"),
		file("bus-key", "the `FILE` of its private key", "NATS_KEY"),
	}
}

// outsideBus is nil where the run is to embed its own.
func outsideBus(c *cli.Context) *bus.Access {
	if c.String("bus") == "" {
		return nil
	}
	return &bus.Access{
		URL: c.String("bus"), User: os.Getenv("NATS_USER"), Password: os.Getenv("NATS_PASSWORD"), Token: os.Getenv("NATS_TOKEN"),
		Creds: c.String("bus-creds"), NKey: c.String("bus-nkey"),
		CA: c.String("bus-ca"), Cert: c.String("bus-cert"), Key: c.String("bus-key"),
	}
}
