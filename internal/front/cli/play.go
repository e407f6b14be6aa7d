package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"deckhand/internal/fault"
	"deckhand/internal/host/playtest"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/host/session"
)

type traceOutput struct {
	path   string
	format func(trace.Result) string
}

func (a *app) playCommand() *cobra.Command {
	request := playtest.Request{Dir: "."}
	var gameName string
	var files []traceOutput
	command := &cobra.Command{
		Use:   "play [FLOW...]",
		Short: "Replay flows on the Deck, and exit 1 if one fails",
		Long: "Plays flows: files, folders, or names in the game's flows folder (default: all of those).\n" +
			"A flow has one step a line. It takes those of `deckhand input --help`, and:\n\n" + flow.Summary,
		Example: `  deckhand play --send                      build, send, and play every flow
  deckhand play boss --update               keep its golden pictures
  deckhand play --runs 5 --save baseline    before a change
  deckhand play --send --runs 5 --compare baseline --html trace.html --junit results.xml`,
	}
	flags := command.Flags()
	flags.StringVar(&gameName, "game", "", "the `name` of the game, if the project has several")
	flags.BoolVar(&request.Send, "send", false, "build and send the game first")
	flags.IntVar(&request.Runs, "runs", 1, "how many times to play each flow; more runs detect smaller slowdowns")
	flags.StringVar(&request.Save, "save", "", "keep the measured sections under this `name`, besides latest")
	flags.StringVar(&request.Compare, "compare", "", "the `name` of the saved sections to compare with (default: baseline, if there is one)")
	flags.BoolVar(&request.Update, "update", false, "rewrite the golden pictures that are missing or differ")
	addForceFlag(command, &request.Force)
	reportFlag(command, "html", "the trace", func(path string) { files = append(files, traceOutput{path, trace.HTML}) })
	reportFlag(command, "junit", "JUnit XML", func(path string) { files = append(files, traceOutput{path, trace.JUnit}) })

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		decks, noDeck := session.FleetOf(a.deckName)
		if noDeck == nil {
			defer decks.Close()
		}
		request.Flows, request.Several = args, len(decks.Sessions) > 1
		var test *playtest.Playtest
		if request.Game, err = a.findGame(gameName); err == nil {
			request.Send = request.Send && noDeck == nil // the flows are checked all the same
			test, err = playtest.Prepare(command.Context(), request, a.report)
		}
		if err == nil {
			defer test.Close()
			err = noDeck
		}
		if err != nil {
			return errors.Join(err, a.writeTraces(files, decks, nil, err))
		}
		return a.showPlaytests(decks, session.Each(command.Context(), decks, a.report, test.Play), files)
	}
	return command
}

func (a *app) showPlaytests(decks session.Fleet, outcomes []session.Outcome[trace.Result], files []traceOutput) error {
	unwritten := a.writeTraces(files, decks, outcomes, nil)
	format := trace.Text
	for _, file := range files {
		if file.path == "-" {
			format = file.format
		}
	}
	err := sayOutcomes(a, decks, outcomes, func(result trace.Result) { fmt.Fprint(a.stdout, format(result)) })
	if _, judged := errors.AsType[exitStatus](err); err != nil && !judged {
		return err
	}
	if unwritten != nil {
		a.report.Warnf("%v", unwritten)
		return exitStatus(exitFailure)
	}
	for _, outcome := range outcomes {
		if outcome.Result != nil && outcome.Result.Verdict == trace.Error {
			return exitStatus(exitFailure)
		}
	}
	return err
}

// writeTraces writes each Deck's outcome or, with none, what kept them all from starting, so that CI cannot pick up an earlier pass.
func (a *app) writeTraces(files []traceOutput, decks session.Fleet, outcomes []session.Outcome[trace.Result], failure error) error {
	for i := range max(1, len(decks.Sessions)) {
		result, deck := trace.Result{Verdict: trace.Error}, ""
		switch {
		case outcomes == nil:
			result.Error = fault.From(failure)
		case outcomes[i].Result == nil:
			result.Error = outcomes[i].Error
		default:
			result = *outcomes[i].Result
		}
		if decks.Listed && i < len(decks.Sessions) {
			deck = decks.Sessions[i].Deck.Name
		}
		for _, file := range files {
			if file.path == "-" {
				continue
			}
			path, err := writeReport(file.path, deck, file.format(result))
			if err != nil {
				return err
			}
			if result.Flows != nil {
				a.report.Stepf("Wrote %s", path)
			}
		}
	}
	return nil
}

func (a *app) recordCommand() *cobra.Command {
	request := playtest.RecordRequest{Dir: "."}
	var gameName string
	var seconds float64
	command := &cobra.Command{
		Use:   "record FLOW [-- GAME-ARGS]",
		Short: "Launch the game, and save what you play on the Deck as a flow",
		Long:  "Records the pad until you press Enter or Ctrl-C here, or the game exits. A bare name is saved in the game's flows folder.",
		Example: `  deckhand record boss -- --level=3
  deckhand play boss`,
		Args: func(command *cobra.Command, args []string) error {
			if dash := command.ArgsLenAtDash(); dash >= 0 {
				args, request.Args = args[:dash], args[dash:]
			}
			if !(seconds >= 0 && seconds <= playtest.MaxRecording.Seconds()) {
				return fmt.Errorf("--seconds must be from 0 to %v", playtest.MaxRecording.Seconds())
			}
			request.Name, request.Length = first(args), time.Duration(seconds*float64(time.Second))
			return cobra.ExactArgs(1)(command, args)
		},
	}
	flags := command.Flags()
	flags.StringVar(&gameName, "game", "", "the `name` of the game, if the project has several")
	flags.BoolVar(&request.Keyboard, "keyboard", false, "record every key too, whichever window it goes to")
	flags.BoolVar(&request.Attach, "attach", false, "launch nothing, and record from now")
	flags.Float64Var(&seconds, "seconds", 0, "end after so many `seconds`")
	flags.BoolVar(&request.Overwrite, "overwrite", false, "replace a flow of that name")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if request.Game, err = a.findGame(gameName); err != nil {
			return err
		}
		ctx, end := context.WithCancel(command.Context())
		defer end()
		request.Hint = "Play now, and press Ctrl-C here to finish."
		if term.IsTerminal(int(os.Stdin.Fd())) && !request.Keyboard { // where it may be this keyboard that plays
			request.Hint = "Play now, and press Enter here to finish."
			go func() {
				bufio.NewScanner(os.Stdin).Scan()
				end()
			}()
		}
		return a.withDeck(func(deck *session.Session) error {
			result, err := playtest.Record(ctx, deck, request, a.report)
			if err != nil {
				return err
			}
			return a.result(result, func() {
				a.sayf("Saved %s over %.1f s in %s.\nAdd what you expect of the game, and replay it with `deckhand play`.", count(result.Steps, "step", "steps"), result.Seconds, result.Path)
			})
		})
	}
	return command
}
