package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/host/ship"
	"deckhand/internal/progress"
)

func (a *app) sendCommand() *cobra.Command {
	var request ship.SendRequest
	command := &cobra.Command{
		Use:   "send [GAME] [-- GAME-ARGS]",
		Short: "Build the game, send what changed, and put it in the Deck's library",
	}
	command.Flags().BoolVar(&request.NoBuild, "no-build", false, "send the build as it is")
	command.Flags().BoolVar(&request.Launch, "launch", false, "start the game afterwards")
	command.Flags().BoolVar(&request.Verify, "verify", false, "read every file again on both ends, instead of trusting sizes and times")
	command.Flags().BoolVar(&request.Clean, "clean", false, "also delete the files in the game's folder that deckhand did not send")
	command.Flags().BoolVar(&request.Force, "force", false, "send a build although its libraries or files say that it cannot start")
	command.Flags().BoolVar(&request.Replace, "replace", false, "replace a game of the same id that another project sent, and take over its saves")
	watch := command.Flags().Bool("watch", false, "build, send and relaunch on every change, until Ctrl-C; with --no-build, watch the build folder")
	intakeFlags(command, &request.Intake)
	command.Flags().String("transfer", "", "accepted for glitchless-deck's sake: there is one way to send")
	return a.fleetCommand(command, &request.Args, func(ctx context.Context, decks session.Fleet, game project.Game) error {
		if len(request.Args) > 0 && !request.Launch && !*watch {
			return fault.New(fault.Usage, "the arguments after -- are for a launch").Fix(`Add --launch, or put them in "run" in the project file.`)
		}
		if request.Game = game; *watch {
			return a.watch(ctx, decks, request)
		}
		prepared, err := ship.Prepare(ctx, request, a.report)
		if err != nil {
			return err
		}
		defer prepared.Close()
		return onEach(ctx, a, decks, prepared.Deliver, a.saySent)
	})
}

// watch prints each round as a send would be printed, and goes on whatever became of it.
func (a *app) watch(ctx context.Context, decks session.Fleet, request ship.SendRequest) error {
	return ship.Watch(ctx, decks, request, func(outcomes []session.Outcome[ship.SendResult], err error) {
		if err == nil {
			err = sayOutcomes(a, decks, outcomes, a.saySent)
		}
		if _, said := errors.AsType[exitStatus](err); err != nil && !said {
			a.failure(fault.From(err))
		}
	}, a.report)
}

func intakeFlags(command *cobra.Command, intake *ship.Intake) {
	command.Flags().BoolVar(&intake.On, "glitchless", false, "have the game report to the Glitchless server on this computer")
	command.Flags().StringVar(&intake.URL, "glitchless-intake", "", "have it report to the server at this `URL`")
}

func (a *app) saySent(result ship.SendResult) {
	moved := result.Transfer
	what := "nothing changed"
	if moved.Replaced {
		what = fmt.Sprintf("%s changed, %d removed, %s sent", count(moved.Files, "file", "files"), moved.Removed, size(moved.Wire))
	}
	a.sayf("Done in %.2fs: %s.", result.Seconds, what)
	if result.Steam == api.Registered {
		a.sayf("On the Deck: Library > Non-Steam > Devkit Game: %s", result.Game)
	}
	if result.Intake != nil {
		a.sayf("It reports to Glitchless at %s.", *result.Intake)
	}
	if result.Launch != nil {
		a.sayLaunched(*result.Launch)
	}
}

func (a *app) launchCommand() *cobra.Command {
	var args []string
	command := &cobra.Command{
		Use:     "launch [GAME] [-- GAME-ARGS]",
		Short:   "Start the game, closing a copy that is running",
		Example: "  deckhand launch -- --level=3",
	}
	return a.fleetCommand(command, &args, func(ctx context.Context, decks session.Fleet, game project.Game) error {
		return onEach(ctx, a, decks, func(ctx context.Context, deck *session.Session, report progress.Func) (ship.LaunchResult, error) {
			return ship.Launch(ctx, deck, game, args, report)
		}, a.sayLaunched)
	})
}

func (a *app) sayLaunched(result ship.LaunchResult) {
	if result.Window {
		a.sayf("%s is running on %s.", result.Game, result.Deck)
	} else {
		a.sayf("%s is running on %s; no window of it was seen.", result.Game, result.Deck)
	}
}

func (a *app) stopCommand() *cobra.Command {
	command := &cobra.Command{Use: "stop [GAME]", Short: "Close the game and all that it started"}
	return a.fleetCommand(command, nil, func(ctx context.Context, decks session.Fleet, game project.Game) error {
		return onEach(ctx, a, decks, func(ctx context.Context, deck *session.Session, report progress.Func) (api.StopResult, error) {
			return ship.Stop(ctx, deck, game, report)
		}, func(result api.StopResult) {
			if result.Stopped == 0 {
				a.sayf("%s was not running.", game.ID)
			} else {
				a.sayf("Stopped %s.", game.ID)
			}
		})
	})
}

func (a *app) artCommand() *cobra.Command {
	command := &cobra.Command{Use: "art [GAME]", Short: "Set the game's library artwork again"}
	return a.gameCommand(command, nil, func(ctx context.Context, deck *session.Session, game project.Game) error {
		result, err := ship.Art(ctx, deck, game, a.report)
		if err != nil {
			return err
		}
		return a.result(result, func() { a.sayf("Wrote %s in %s.", strings.Join(result.Written, ", "), result.Grid) })
	})
}

func (a *app) removeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "remove [GAME]",
		Short: "Take the game off the Deck, keeping its saves",
		Args:  cobra.MaximumNArgs(1),
	}
	yes := command.Flags().Bool("yes", false, "remove a game that no project lists, by its id")
	command.RunE = func(command *cobra.Command, args []string) error {
		game, err := a.findGame(first(args))
		if unlisted := len(args) > 0 && (fault.Is(err, fault.UnknownGame) || fault.Is(err, fault.NoProject)); unlisted && *yes {
			game.ID = args[0]
		} else if unlisted {
			return fault.New(fault.UnknownGame, "no project on this computer lists %s", args[0]).Fix("To take it off the Deck all the same, add --yes.")
		} else if err != nil {
			return err
		}
		return a.withDeck(func(deck *session.Session) error {
			result, err := ship.Remove(command.Context(), deck, game.ID, a.report)
			if err != nil {
				return err
			}
			return a.result(result, func() { a.sayRemoved(game.ID, result) })
		})
	}
	return command
}

func (a *app) sayRemoved(id string, result api.RemoveResult) {
	for _, warning := range result.Warnings {
		a.report.Warnf("%s", warning)
	}
	if len(result.Removed) == 0 {
		a.sayf("%s was not on the Deck.", id)
		return
	}
	a.sayf("Removed %s.", id)
	if len(result.Kept) > 0 {
		a.sayf("Kept on the Deck, as deckhand did not write them:")
	}
	const few = 20
	for _, path := range result.Kept[:min(few, len(result.Kept))] {
		a.sayf("  %s", path)
	}
	if more := len(result.Kept) - few; more > 0 {
		a.sayf("  and %d more, which --json lists", more)
	}
}
