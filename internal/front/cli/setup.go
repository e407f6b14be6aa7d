package cli

import (
	"github.com/spf13/cobra"

	"deckhand/internal/host/ops"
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
			if remove {
				return perform(command.Context(), a, ops.Unsetup, ops.Caller{}, ops.None{})
			}
			return perform(command.Context(), a, ops.Setup, ops.Caller{}, ops.None{})
		},
	}
	command.Flags().BoolVar(&remove, "remove", false, "stop the service, and delete what setup installed")
	return command
}
