package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"deckhand/internal/fault"
	"deckhand/internal/host/measure"
	"deckhand/internal/host/project"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

func (a *app) measureCommands() []*cobra.Command {
	var request measure.Request
	var files outputs
	var reported bool
	command := &cobra.Command{
		Use:   "measure [GAME] [-- GAME-ARGS]",
		Short: "Measure the game on the Deck, and exit 1 if it has become slower",
		Example: `  deckhand measure --save baseline    before a change
  deckhand send && deckhand measure   after it
  deckhand measure --runs 5 --compare baseline --html report.html -- --autoplay
  deckhand measure --attach           whatever is running`,
	}
	flags := command.Flags()
	flags.Float64Var(&request.Seconds, "seconds", measure.DefaultSeconds, "how many `seconds` to measure")
	flags.Float64Var(&request.Warmup, "warmup", measure.DefaultWarmup, "how many `seconds` to let it load first")
	flags.IntVar(&request.Runs, "runs", 1, "how many times; more runs detect smaller changes")
	flags.StringVar(&request.Save, "save", "", "keep the run under this `name`, besides latest")
	flags.StringVar(&request.Compare, "compare", "", "the saved `run` or file to compare with (default: baseline, if there is one)")
	flags.BoolVar(&request.Attach, "attach", false, "measure the game that is running, whoever started it")
	flags.StringVar(&request.Source, "source", "", "the `name` of the source of frame times: "+strings.Join(measure.Sources, ", "))
	addForceFlag(command, &request.Force)
	intakeFlags(command, &request.Intake)
	files.addFlags(command)

	run := func(ctx context.Context, game project.Game) error {
		decks, err := session.FleetOf(a.deckName)
		if err != nil {
			return err
		}
		defer decks.Close()
		request.Game, reported = game, true
		return a.showVerdicts(decks, session.Each(ctx, decks, a.report, func(ctx context.Context, deck *session.Session, report progress.Func) (verdict.Result, error) {
			return measure.Measure(ctx, deck, request, report)
		}), files)
	}
	withGame := a.withGame(command, &request.Args, run).RunE
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		defer func() {
			if !reported && err != nil {
				err = errors.Join(err, a.writeReports(files, "", verdict.Result{Error: fault.From(err)}))
			}
		}()
		if request.Attach && len(args) == len(request.Args) { // no game is named, so it needs no project
			return run(command.Context(), project.Game{})
		}
		return withGame(command, args)
	}
	return []*cobra.Command{command}
}
