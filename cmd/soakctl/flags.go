package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/bus/event"
	"github.com/soakctl/soakctl/cmd/internal/config"
)

// setting is a flag that stands for a key of the soak file. The word in
// backquotes in its usage names its value; without one, the flag is a switch.
type setting struct {
	flag, key, usage string
}

// settingGroup is a heading in the help.
type settingGroup struct {
	heading  string
	settings []setting
}

var (
	placeSettings = settingGroup{"Workspace", []setting{
		{"workspace", "workspace", "the `DIR` that relative paths start from (default: the current one)"},
		{"state", "stateDir", "the `DIR` for pid files, output and logs (default: .chaos)"},
	}}
	clientSettings = settingGroup{"Clients", []setting{
		{"clients", "clients", "the clients, as a `LIST` with commas"},
		{"broker", "broker", "the `URL` that clients connect to, as ${broker} and SOAK_BROKER"},
		{"startup-seconds", "startupSeconds", "`SECONDS` for a client to become ready (default: 60)"},
	}}
	scheduleSettings = settingGroup{"Schedule", []setting{
		{"fast", "fast", "fire each fault as soon as every client has recovered"},
		{"cycles", "cycles", "`N` faults (default: 240)"},
		{"cycle-seconds", "cycleSeconds", "`SECONDS` between faults (default: 15)"},
		{"sample-seconds", "sampleSeconds", "`SECONDS` between readings (default: 30; fast 1; drift 5)"},
		{"cooldown", "cooldownSeconds", "`SECONDS` after the last cycle (default: 60)"},
		{"reading-gap-seconds", "readingGapSeconds", "`SECONDS` between baseline readings, and final ones (default: 5; fast 0.25)"},
		{"duration", "durationSeconds", "a drift run's length in `SECONDS`, warm-up included (default: 120)"},
		{"churn", "churn", "have a drift run's load replace its server every 15 seconds"},
		{"keep", "keep", "leave running the loads that this run started"},
	}}
	faultSettings = settingGroup{"Faults", []setting{
		{"faults", "faults", "a `LIST` of socket, reset, close, outage, handshake, stall, blackhole, management, command, network or none"},
		{"fault-seconds", "faultSeconds", "`SECONDS` that outage, handshake and stall last (default: 0.3)"},
		{"only", "only", "cut only the connections to this `HOST:PORT`, or several with commas"},
		{"management", "management", "the `URL` of RabbitMQ's management API"},
		{"scope", "scope", "`WHOSE` connections the management fault closes: clients (default) or all"},
		{"fault-command", "faultCommand", "the `COMMAND` of the command fault"},
		{"fault-command-seconds", "faultCommandSeconds", "its time limit in `SECONDS` (default: 60)"},
		{"seed", "seed", "the jitter's seed, a whole number `N` (default: 1)"},
	}}
	limitSettings = settingGroup{"Verdict", []setting{
		{"gate", "gate", "the `GATE`: endurance (default), allowances or drift"},
		{"strict", "strict", "fail on suspect findings too"},
		{"warmup", "warmupSeconds", "`SECONDS` before the baseline (default: 120; drift 30)"},
		{"readings", "readings", "`N` readings make the baseline and the final figure (default: 3; drift: a stretch)"},
		{"allow-descriptors", "allowances.descriptors", "allow `N` more descriptors (default: 16; drift 0)"},
		{"allow-threads", "allowances.threads", "allow `N` more threads (default: 16; drift 0)"},
		{"allow-processes", "allowances.processes", "allow `N` more processes (default: 16; drift 0)"},
		{"memory-factor", "allowances.memoryFactor", "allow `X` times the resident memory (default: 2; drift 1.15)"},
		{"latency-factor", "allowances.latencyFactor", "allow `X` times the p99 latency (default: any; drift 2)"},
		{"error-rate", "errorRate", "allow this `SHARE` of calls to fail (default: any; drift 0.01)"},
		{"stall-seconds", "stallSeconds", "`SECONDS` that a counter may stand still, or a recovery take (default: 60)"},
		{"blackhole-seconds", "blackholeSeconds", "`SECONDS` that a recovery from a blackhole may take (default: 300)"},
		{"instrument", "instrument", "the `LIST` of what the drift gate judges of the load engine (default: descriptors)"},
	}}
	outputSettings = settingGroup{"Output", []setting{
		{"report-dir", "reportDir", "write the reports to `DIR` (run: reports; replay: nowhere)"},
		{"junit", "junit", "write JUnit XML to `FILE`"},
	}}

	settingGroups = []settingGroup{placeSettings, clientSettings, scheduleSettings, faultSettings, limitSettings, outputSettings}
)

var (
	fileFlag  = &cli.StringFlag{Name: "file", Aliases: []string{"f"}, Usage: "the soak `FILE`; flags override it", TakesFile: true}
	quietFlag = &cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Category: "Output", Usage: "print only the summary", DisableDefaultText: true}
	jsonFlag  = &cli.BoolFlag{Name: "json", Category: "Output", Usage: "print JSON on stdout, and all else on stderr", DisableDefaultText: true}
)

func (s setting) isSwitch() bool { return !slices.Contains([]byte(s.usage), '`') }

// withSettings adds the groups' flags to a command's own.
func withSettings(own []cli.Flag, groups ...settingGroup) []cli.Flag {
	for _, group := range groups {
		for _, s := range group.settings {
			if s.isSwitch() {
				own = append(own, &cli.BoolFlag{Name: s.flag, Usage: s.usage, Category: group.heading, DisableDefaultText: true})
			} else {
				own = append(own, &cli.StringFlag{Name: s.flag, Usage: s.usage, Category: group.heading})
			}
		}
	}
	return own
}

// flagLayer gathers the settings that were given as flags.
func flagLayer(c *cli.Context) (config.Layer, error) {
	var layers []config.Layer
	for _, group := range settingGroups {
		for _, s := range group.settings {
			if !c.IsSet(s.flag) {
				continue
			}
			value := c.String(s.flag)
			if s.isSwitch() {
				value = strconv.FormatBool(c.Bool(s.flag))
			} else if value == "" {
				// An unset shell variable must not pass for a choice.
				return config.Layer{}, fmt.Errorf("--%s is empty", s.flag)
			}
			layer, err := config.Set("--"+s.flag, s.key, value)
			if err != nil {
				return layer, err
			}
			layers = append(layers, layer)
		}
	}
	return config.Merge(layers...), nil
}

// request is the flags over the soak file, which is the workspace's own unless -f names one.
func request(c *cli.Context) (config.Request, error) {
	flags, err := flagLayer(c)
	if err != nil {
		return config.Request{}, err
	}
	return config.Request{Flags: flags}.WithFile(c.String(fileFlag.Name))
}

// workspacePlan is for the commands that take no arguments and only need to find the loads and the state folder.
func workspacePlan(c *cli.Context) (*event.Plan, error) {
	if _, err := operands(c, 0, 0); err != nil {
		return nil, err
	}
	r, err := request(c)
	if err != nil {
		return nil, err
	}
	return r.Standing()
}
