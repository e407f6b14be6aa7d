package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
)

// fleetCommand is gameCommand for a command that takes `--deck a,b` and `--deck all`.
func (a *app) fleetCommand(command *cobra.Command, passOn *[]string, run func(context.Context, session.Fleet, project.Game) error) *cobra.Command {
	return a.withGame(command, passOn, func(ctx context.Context, game project.Game) error {
		decks, err := session.FleetOf(a.deckName)
		if err != nil {
			return err
		}
		defer decks.Close()
		return run(ctx, decks, game)
	})
}

// judgement is a result that can ask for exit status 1, as a regression does.
type judgement interface{ Unmet() bool }

// onEach runs a workflow on every Deck, and prints what became of each.
func onEach[T any](ctx context.Context, a *app, decks session.Fleet, run session.Workflow[T], say func(T)) error {
	return sayOutcomes(a, decks, session.Each(ctx, decks, a.report, run), say)
}

// sayOutcomes prints one Deck's outcome bare and several as a list, and returns the highest exit status.
func sayOutcomes[T any](a *app, decks session.Fleet, outcomes []session.Outcome[T], say func(T)) error {
	status := 0
	for i, outcome := range outcomes {
		if outcome.Error != nil {
			outcomes[i].Error = fault.From(a.secrets.Error(outcome.Error))
			status = max(status, exitFor(outcome.Error))
		} else if result, judged := any(outcome.Result).(judgement); judged && result.Unmet() {
			status = max(status, exitUnmet)
		}
	}
	var err error
	switch only := outcomes[0]; {
	case decks.Listed:
		err = a.result(outcomes, func() {
			for _, outcome := range outcomes {
				a.sayf("==> %s <==", outcome.Deck.Name)
				if outcome.Error == nil {
					say(*outcome.Result)
				} else {
					a.sayf("Error: %s\n%s", outcome.Error.Message, outcome.Error.Remedy)
				}
			}
		})
	case only.Error != nil:
		return only.Error
	default:
		err = a.result(only.Result, func() { say(*only.Result) })
	}
	if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}
