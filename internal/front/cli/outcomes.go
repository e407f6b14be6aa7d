package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"deckhand/internal/host/ops"
	"deckhand/internal/host/session"
)

// takeGame has a command take one game's name. With passOn, the arguments after -- are the game's own.
func takeGame(command *cobra.Command, passOn *[]string) *ops.Caller {
	caller := &ops.Caller{Dir: "."}
	command.Args = func(command *cobra.Command, args []string) error {
		if dash := command.ArgsLenAtDash(); dash >= 0 && passOn != nil {
			args, *passOn = args[:dash], args[dash:]
		}
		caller.Game = first(args)
		return cobra.MaximumNArgs(1)(command, args)
	}
	return caller
}

// operate runs an operation on the Decks that --deck names.
// What is wrong with the project is told before a missing Deck.
func operate[Request, Result any](
	ctx context.Context, a *app, op ops.Op[Request, Result], caller ops.Caller, request Request,
) (session.Fleet, []ops.Outcome[Result], error) {
	decks, noDeck := session.FleetOf(a.deckName)
	outcomes, err := op.Run(ctx, decks, caller, request, a.report)
	decks.Close()
	return decks, outcomes, cmp.Or(err, noDeck)
}

// perform is operate, and prints the summaries.
func perform[Request, Result any](
	ctx context.Context, a *app, op ops.Op[Request, Result], caller ops.Caller, request Request,
) error {
	decks, outcomes, err := operate(ctx, a, op, caller, request)
	if err != nil {
		return err
	}
	return sayOutcomes(a, decks, outcomes)
}

// sayOutcomes prints one Deck's outcome bare and several as a list, and returns the highest exit status.
func sayOutcomes[Result any](a *app, decks session.Fleet, outcomes []ops.Outcome[Result]) error {
	status := 0
	for _, outcome := range outcomes {
		switch {
		case outcome.Error != nil:
			status = max(status, exitFor(outcome.Error))
		case outcome.Summary.Error != nil:
			status = exitFailure
		case outcome.Summary.Unmet:
			status = max(status, exitUnmet)
		}
	}
	var err error
	switch only := outcomes[0]; {
	case decks.Listed:
		err = a.result(outcomes, func() {
			for _, outcome := range outcomes {
				a.sayf("==> %s <==", outcome.Deck.Name)
				fmt.Fprint(a.stdout, outcome.Summary.Text)
				if outcome.Error != nil {
					a.sayf("Error: %s\n%s", outcome.Error.Message, outcome.Error.Remedy)
				}
			}
		})
	case only.Error != nil:
		return only.Error
	default:
		err = a.result(only.Result, func() { fmt.Fprint(a.stdout, only.Summary.Text) })
	}
	if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}

// withDeck is for a command that takes one Deck.
func (a *app) withDeck(run func(*session.Session) error) error {
	deck, err := session.To(a.deckName)
	if err != nil {
		return err
	}
	defer deck.Close()
	return run(deck)
}

// withAnyDeck is for one that also works with nothing paired, and then gets nil.
func (a *app) withAnyDeck(run func(*session.Session) error) error {
	var sessions session.Pool
	defer sessions.Close()
	deck, err := sessions.OrNone(a.deckName)
	if err != nil {
		return err
	}
	return run(deck)
}
