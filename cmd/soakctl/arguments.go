package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst moves a command's flags in front of its other arguments, which is
// the only place where the parser looks for them. A "--" and all after it stay last.
func flagsFirst(commands []*cli.Command, args []string) []string {
	var command *cli.Command
	start := 1
	for ; start < len(args); start++ {
		at := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(args[start]) })
		if at < 0 {
			break
		}
		command, commands = commands[at], commands[at].Subcommands
	}
	if command == nil || command.SkipFlagParsing {
		return args
	}
	var flags, others []string
	for rest := args[start:]; len(rest) > 0; rest = rest[1:] {
		switch arg := rest[0]; {
		case arg == "--":
			// The parser takes the first "--", and the command sees the second.
			return slices.Concat(args[:start], flags, []string{"--"}, others, rest)
		case len(arg) < 2 || arg[0] != '-':
			others = append(others, arg)
		case takesValue(command, strings.TrimLeft(arg, "-")):
			if len(rest) == 1 {
				return slices.Concat(args[:start], flags, rest)
			}
			flags, rest = append(flags, arg, rest[1]), rest[1:]
		default:
			flags = append(flags, arg)
		}
	}
	return slices.Concat(args[:start], flags, others)
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(f cli.Flag) bool {
		_, isBool := f.(*cli.BoolFlag)
		return !isBool && slices.Contains(f.Names(), name)
	})
}

// splitAtDashes gives the arguments before and after "--".
func splitAtDashes(c *cli.Context) (before, after []string) {
	args := c.Args().Slice()
	if at := slices.Index(args, "--"); at >= 0 {
		return args[:at], args[at+1:]
	}
	return args, nil
}

// operands gives the command's arguments, which must be as many as it takes.
func operands(c *cli.Context, least, most int) ([]string, error) {
	args := slices.Concat(splitAtDashes(c))
	if len(args) < least || len(args) > most {
		return nil, fmt.Errorf("usage: %s", strings.TrimSpace(c.Command.HelpName+" [options] "+c.Command.ArgsUsage))
	}
	return args, nil
}

func setUsageErrors(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError = usageError
		// Otherwise a file called "help" or "h" is taken for a subcommand.
		command.HideHelpCommand = true
		setUsageErrors(command.Subcommands)
	}
}

// usageError says what is wrong in a line, where the parser would print all the help.
func usageError(c *cli.Context, err error, _ bool) error {
	if name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		err = fmt.Errorf("there is no flag --%s", name)
		if nearest := cli.SuggestFlag(c.Command.Flags, name, true); nearest != "" {
			err = fmt.Errorf("%w; the nearest is %s", err, nearest)
		}
	}
	return fmt.Errorf("%w (see `%s --help`)", err, c.Command.HelpName)
}

// unknownCommand is the action of a command that only has subcommands.
func unknownCommand(c *cli.Context) error {
	if c.Args().Present() {
		return fmt.Errorf("there is no command %q. %s", c.Args().First(), cli.SuggestCommand(c.Command.Subcommands, c.Args().First()))
	}
	show := cli.ShowSubcommandHelp
	if c.Command.Name == c.App.Name {
		show = cli.ShowAppHelp
	}
	if err := show(c); err != nil {
		return err
	}
	return exitCode(2)
}
