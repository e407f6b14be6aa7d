package project

import (
	"slices"
	"strings"

	"deckhand/internal/redact"
)

// Secrets are those that the game gets from its project file, and from the arguments of a launch.
func (g Game) Secrets(args ...string) redact.Secrets {
	web := redact.Secrets{}.WithArgs(g.Web.Flags...).WithArgs("?" + strings.TrimPrefix(g.Web.Query, "?"))
	return web.WithEnv(g.Env).WithArgs(g.Argv...).WithArgs(args...)
}

// WithoutSecrets is the game for a list, with none in its command line. It is not for a launch.
func (g Game) WithoutSecrets() Game {
	shown := redact.Args(g.Argv)
	if g.RunLine != "" && !slices.Equal(shown, g.Argv) {
		g.RunLine = strings.Join(shown, " ")
	}
	g.Argv = shown
	return g
}
