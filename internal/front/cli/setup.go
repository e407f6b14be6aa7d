package cli

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"deckhand/internal/host/session"
	"deckhand/internal/host/setup"
)

func (a *app) setupCommand() *cobra.Command {
	var remove bool
	command := &cobra.Command{
		Use:   "setup",
		Short: "Install deckhand on the Deck, with a service for ElfDeckAI's FIFOs",
		Long: `Installs deckhand as ~/.local/bin/deckhand on the Deck, enables a systemd user service that serves
ElfDeckAI's FIFOs, checks its three devices, and prints the configuration for an MCP client.
It needs no sudo, and running it again upgrades in place. No other command needs it.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			decks, err := session.FleetOf(a.deckName)
			if err != nil {
				return err
			}
			defer decks.Close()
			if remove {
				return onEach(command.Context(), a, decks, setup.Remove, a.sayUninstalled)
			}
			return onEach(command.Context(), a, decks, setup.Install, a.sayInstalled)
		},
	}
	command.Flags().BoolVar(&remove, "remove", false, "stop the service, and delete what setup installed")
	return command
}

func (a *app) sayInstalled(result setup.Result) {
	state := "was already set up"
	if result.Changed {
		state = "is set up"
	}
	a.sayf("%s %s.", result.Deck.Name, state)
	a.sayf("  Program  %s\n  Service  %s, started at each login", result.Binary, result.Service)
	a.sayf("  Devices  %s\n  FIFOs    %s", strings.Join(result.Devices, ", "), strings.Join(result.FIFOs, ", "))
	config, _ := json.MarshalIndent(result.MCP, "", "  ") // plain strings
	a.sayf("\nFor an MCP client on this computer:\n\n%s", config)
}

func (a *app) sayUninstalled(result setup.RemoveResult) {
	if len(result.Removed) == 0 {
		a.sayf("%s was not set up.", result.Deck.Name)
	}
	for _, file := range result.Removed {
		a.sayf("Removed %s", file)
	}
	for _, file := range result.Kept {
		a.sayf("Kept %s, which setup did not put there.", file)
	}
}
