package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"deckhand"
	"deckhand/internal/fault"
	"deckhand/internal/front/mcp"
	"deckhand/internal/skill"
)

func (a *app) mcpCommand() *cobra.Command {
	options := mcp.Options{Version: version}
	command := &cobra.Command{
		Use:     "mcp",
		Short:   "Serve the whole loop to an AI agent, over stdio",
		Example: "  claude mcp add --scope user deckhand -- deckhand mcp\n  codex mcp add deckhand -- deckhand mcp",
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	tools := flags.String("tools", "default",
		"the `set` of tools; \"classic\" adds those of glitchless-deck, ElfDeckAI and decky-claude")
	flags.BoolVar(&options.ReadOnly, "read-only", false, "offer only the tools that change nothing")
	flags.DurationVar(&options.Patience, "patience", mcp.DefaultPatience,
		"how long a call may run before it answers with a job to poll")
	holdLimitFlag(command, &options.HoldLimit)
	ownPadFlag(command, &options.OwnPad)
	command.RunE = func(command *cobra.Command, _ []string) error {
		options.Deck = a.deckName
		options.Classic = *tools == "classic"
		if !options.Classic && *tools != "default" {
			return fault.New(fault.Usage, "there is no set of tools called %q", *tools).Fix("Use default or classic.")
		}
		if options.Patience <= 0 {
			return fault.New(fault.Usage, "--patience must be more than 0").Fix("Give a time such as 45s.")
		}
		return mcp.Serve(command.Context(), os.Stdin, a.stdout, options)
	}
	return command
}

func (a *app) skillCommand() *cobra.Command {
	command := &cobra.Command{
		Use:       "skill [NAME]",
		Short:     "Print a skill for coding agents, or install both",
		Long:      "Prints the skill for using deckhand, or steam-debugging with its references.",
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: skill.Names,
	}
	install := command.Flags().Bool("install", false, "copy them for Claude Code, Codex and Cursor, whichever are here")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if !*install {
			return a.sayText(skill.Text(cmp.Or(first(args), skill.Names[0])))
		}
		result, err := skill.Install(args...)
		if err != nil {
			return err
		}
		return a.result(result, func() {
			for _, folder := range result.Installed {
				a.sayf("Installed %s", folder)
			}
			for _, file := range result.Kept {
				a.sayf("Kept your own version as %s", file)
			}
		})
	}
	return command
}

func (a *app) guideCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "guide [TOPIC|all]",
		Short:     "Print the manual",
		ValidArgs: append(deckhand.Topics(), "all"),
		Args:      cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			text, found := deckhand.Manual(first(args))
			if !found {
				return fault.New(fault.Usage, "the manual has no page on %q", args[0]).
					Fix("Choose from %s.", strings.Join(command.ValidArgs, ", "))
			}
			return a.sayText(text)
		},
	}
}

func (a *app) sayText(text string) error {
	return a.result(map[string]string{"text": text}, func() { fmt.Fprint(a.stdout, text) })
}
