package ops

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/host/setup"
)

// Setup installs deckhand on the Deck.
var Setup = Op[None, setup.Result]{
	gameless: always[None],
	prepare: onEach(func(ctx context.Context, deck *session.Session, c call[None]) (setup.Result, error) {
		return setup.Install(ctx, deck, c.report)
	}),
	summary: func(_ project.Game, result setup.Result) Summary {
		state := " was already set up."
		if result.Changed {
			state = " is set up."
		}
		config, _ := json.MarshalIndent(result.MCP, "", "  ") // plain strings
		return saying(result.Deck.Name+state,
			"  Program  "+result.Binary,
			"  Service  "+result.Service+", started at each login",
			"  Devices  "+strings.Join(result.Devices, ", "),
			"  FIFOs    "+strings.Join(result.FIFOs, ", "),
			"\nFor an MCP client on this computer:\n", string(config))
	},
}

// Unsetup undoes Setup.
var Unsetup = Op[None, setup.RemoveResult]{
	gameless: always[None],
	prepare: onEach(func(ctx context.Context, deck *session.Session, c call[None]) (setup.RemoveResult, error) {
		return setup.Remove(ctx, deck, c.report)
	}),
	summary: func(_ project.Game, result setup.RemoveResult) Summary {
		var lines []string
		if len(result.Removed) == 0 {
			lines = append(lines, result.Deck.Name+" was not set up.")
		}
		for _, file := range result.Removed {
			lines = append(lines, "Removed "+file)
		}
		for _, file := range result.Kept {
			lines = append(lines, fmt.Sprintf("Kept %s, which setup did not put there.", file))
		}
		return saying(lines...)
	},
}
