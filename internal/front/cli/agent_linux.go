package cli

import (
	"context"
	"io"
	"os"

	"deckhand/internal/device/agent"
	"deckhand/internal/device/sequencer"
)

func runAgent(ctx context.Context, options agentOptions, log io.Writer) error {
	limitMemory()
	if !options.fifos {
		return agent.Run(ctx, nil)
	}
	return agent.Run(ctx, &sequencer.FIFOs{HoldLimit: options.holdLimit, OwnPad: options.ownPad, Log: log})
}

func connectAgent(ctx context.Context) error { return agent.Connect(ctx, os.Stdin, os.Stdout) }
