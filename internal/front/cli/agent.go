package cli

import (
	"time"

	"github.com/spf13/cobra"
)

// agentOptions are the flags of `agent`.
type agentOptions struct {
	fifos, ownPad bool
	holdLimit     time.Duration
}

func (a *app) agentCommand() *cobra.Command {
	var options agentOptions
	command := &cobra.Command{
		Use:   "agent",
		Short: "Run the agent in the foreground (it starts by itself when needed)",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runAgent(command.Context(), options, a.stderr)
		},
	}
	command.Flags().BoolVar(&options.fifos, "fifos", false,
		"also serve ElfDeckAI's /tmp/elfkey.fifo, /tmp/elfpad.fifo and /tmp/elfmouse.fifo, until stopped")
	holdLimitFlag(command, &options.holdLimit)
	ownPadFlag(command, &options.ownPad)
	command.AddCommand(&cobra.Command{
		Use:    "connect",
		Hidden: true,
		RunE:   func(command *cobra.Command, _ []string) error { return connectAgent(command.Context()) },
	})
	return command
}
