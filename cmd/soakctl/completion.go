package main

import (
	"embed"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/soakctl/soakctl/cmd/internal/config"
)

//go:embed completion/soakctl.*
var completionScripts embed.FS

const completionName = "completion"

var shells = []string{"bash", "fish", "zsh"}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:        completionName,
		Usage:       "print the script that completes soakctl in a shell",
		ArgsUsage:   strings.Join(shells, "|"),
		Description: "In bash or zsh: source <(soakctl completion SHELL)\nIn fish: soakctl completion fish | source",
		Action: func(c *cli.Context) error {
			args, err := operands(c, 1, 1)
			if err != nil {
				return err
			}
			script, err := completionScripts.ReadFile("completion/soakctl." + args[0])
			if err != nil {
				return fmt.Errorf("there is no completion for %q: name one of %s", args[0], strings.Join(shells, ", "))
			}
			_, err = os.Stdout.Write(script)
			return err
		},
	}
}

// offersCommand is what the scripts call, with the words typed so far. The
// parser's own completion is not used: after a "--" it runs the command.
func offersCommand() *cli.Command {
	return &cli.Command{
		Name:            "__complete",
		Hidden:          true,
		SkipFlagParsing: true,
		HideHelp:        true,
		Action: func(c *cli.Context) error {
			for _, o := range offers(&cli.Command{Subcommands: c.App.Commands}, c.Args().Slice()) {
				fmt.Println(strings.TrimSpace(o.word + "\t" + o.meaning))
			}
			return nil
		},
	}
}

// offer is one way to finish a word.
type offer struct{ word, meaning string }

// offers finishes the last of the words that follow a command. With no offer, the shell offers files.
func offers(command *cli.Command, words []string) []offer {
	if len(words) == 0 {
		return nil
	}
	before, last := words[:len(words)-1], words[len(words)-1]
	if len(before) > 0 {
		if sub := command.Command(before[0]); sub != nil {
			return offers(sub, words[1:])
		}
	}
	var all []offer
	previous := strings.Join(before[max(0, len(before)-1):], "")
	switch flag, _, joined := strings.Cut(last, "="); {
	case command.SkipFlagParsing || slices.Contains(before, "--"):
	case strings.HasPrefix(previous, "-") && takesValue(command, strings.TrimLeft(previous, "-")):
		all = valueOffers(previous, last)
	case joined:
		all = valueOffers(flag, last)
	case strings.HasPrefix(last, "-"):
		all = flagOffers(command)
	case len(before) > 0:
	case command.Name == completionName:
		all = wordOffers("", shells)
	default:
		for _, sub := range command.VisibleCommands() {
			all = append(all, offer{sub.Name, sub.Usage})
		}
	}
	return slices.DeleteFunc(all, func(o offer) bool { return !strings.HasPrefix(o.word, last) })
}

func flagOffers(command *cli.Command) []offer {
	var all []offer
	for _, flag := range command.VisibleFlags() {
		if documented, ok := flag.(cli.DocGenerationFlag); ok && flag != cli.HelpFlag {
			all = append(all, offer{"--" + flag.Names()[0], strings.ReplaceAll(documented.GetUsage(), "`", "")})
		}
	}
	return append(all, offer{"--help", "show help"})
}

// valueOffers gives a setting's choices, after whatever the word has up to a "=" or a list's last comma.
func valueOffers(flag, word string) []offer {
	for _, group := range settingGroups {
		for _, s := range group.settings {
			if s.flag == strings.TrimLeft(flag, "-") {
				return wordOffers(word[:strings.LastIndexAny(word, "=,")+1], config.Choices(s.key))
			}
		}
	}
	return nil
}

func wordOffers(prefix string, words []string) (all []offer) {
	for _, word := range words {
		all = append(all, offer{word: prefix + word})
	}
	return all
}
