package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
)

// gameCommand completes a command that acts on one game and one Deck. With
// passOn, the arguments after -- are the game's own.
func (a *app) gameCommand(command *cobra.Command, passOn *[]string, run func(context.Context, *session.Session, project.Game) error) *cobra.Command {
	return a.withGame(command, passOn, func(ctx context.Context, game project.Game) error {
		return a.withDeck(func(deck *session.Session) error { return run(ctx, deck, game) })
	})
}

func (a *app) withGame(command *cobra.Command, passOn *[]string, run func(context.Context, project.Game) error) *cobra.Command {
	var name string
	command.Args = func(command *cobra.Command, args []string) error {
		if dash := command.ArgsLenAtDash(); dash >= 0 && passOn != nil {
			args, *passOn = args[:dash], args[dash:]
		}
		name = first(args)
		return cobra.MaximumNArgs(1)(command, args)
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		game, err := a.findGame(name)
		if err != nil {
			return err
		}
		return run(command.Context(), game)
	}
	return command
}

func (a *app) findGame(name string) (project.Game, error) {
	game, err := project.Find(".", name)
	a.secrets = a.secrets.With(game.Secrets())
	for _, warning := range game.Warnings {
		a.report.Warnf("%s", warning)
	}
	return game, err
}

func (a *app) withDeck(run func(*session.Session) error) error {
	deck, err := session.To(a.deckName)
	if err != nil {
		return err
	}
	defer deck.Close()
	return run(deck)
}
