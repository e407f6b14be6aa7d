package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"deckhand/internal/fault"
	"deckhand/internal/host/report"
	"deckhand/internal/host/runs/archive"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/host/session"
)

func (a *app) reportCommands() []*cobra.Command {
	return []*cobra.Command{a.compareCommand(), a.reportCommand()}
}

func (a *app) compareCommand() *cobra.Command {
	var out outputs
	var force bool
	command := &cobra.Command{
		Use:   "compare [GAME] BEFORE AFTER",
		Short: "Compare two saved runs or MangoHud logs; exit 1 on a regression",
		Example: `  deckhand compare baseline latest --html report.html
  deckhand compare before.csv after.csv --markdown -`,
		Args: cobra.RangeArgs(2, 3),
		RunE: func(_ *cobra.Command, args []string) error {
			game, names := args[:len(args)-2], args[len(args)-2:]
			if slices.Contains(names, "") {
				return fault.New(fault.Usage, "a run's name is empty").Fix("Give two names or files.")
			}
			request := archive.Request{Game: first(game), Baseline: names[0], Run: names[1], Force: force}
			return a.review(request, out, func(result verdict.Result) any {
				result.Run = nil
				return result
			})
		},
	}
	out.addFlags(command)
	addForceFlag(command, &force)
	return command
}

func (a *app) reportCommand() *cobra.Command {
	var out outputs
	command := &cobra.Command{
		Use:   "report [[GAME] RUN]",
		Short: "Show a saved run or a MangoHud log (default: the latest run)",
		Example: `  deckhand report baseline
  deckhand report mangoapp_2026-01-31_20-15-00.csv --html report.html`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			last := max(0, len(args)-1)
			request := archive.Request{Game: first(args[:last]), Run: cmp.Or(first(args[last:]), archive.Latest)}
			return a.review(request, out, func(result verdict.Result) any { return result.Run })
		},
	}
	out.addFlags(command)
	return command
}

// review judges recorded runs. With --json it prints what shape makes of the result.
func (a *app) review(request archive.Request, out outputs, shape func(verdict.Result) any) error {
	request.Dir, request.Deck = ".", a.deckName
	result, err := archive.Review(request, a.report)
	if err != nil {
		return errors.Join(err, a.writeReports(out, "", verdict.Result{Error: fault.From(err)}))
	}
	if err := a.writeReports(out, "", result); err != nil {
		return err
	}
	if err := a.result(shape(result), func() { a.sayVerdict(result, out) }); err != nil {
		return err
	}
	switch {
	case result.Error != nil:
		return exitStatus(exitFailure)
	case result.Unmet():
		return exitStatus(exitUnmet)
	}
	return nil
}

// showVerdicts writes the reports and prints what session.Each gave. Return its error from the command: it carries the exit status.
func (a *app) showVerdicts(decks session.Fleet, outcomes []session.Outcome[verdict.Result], out outputs) error {
	allComparable := true
	for _, outcome := range outcomes {
		result, deck := verdict.Result{Error: outcome.Error}, ""
		if outcome.Result != nil {
			result = *outcome.Result
		}
		if decks.Listed {
			deck = outcome.Deck.Name
		}
		if err := a.writeReports(out, deck, result); err != nil {
			return err
		}
		allComparable = allComparable && result.Verdict != verdict.NotComparable
	}
	err := sayOutcomes(a, decks, outcomes, func(result verdict.Result) { a.sayVerdict(result, out) })
	if _, judged := errors.AsType[exitStatus](err); !allComparable && (judged || err == nil) {
		return exitStatus(exitFailure)
	}
	return err
}

func (a *app) sayVerdict(result verdict.Result, out outputs) {
	format := report.Text
	for _, output := range out {
		if output.path == "-" {
			format = output.format
		}
	}
	fmt.Fprint(a.stdout, format(result))
}

func addForceFlag(command *cobra.Command, force *bool) {
	command.Flags().BoolVar(force, "force", false, "compare even runs whose conditions differ")
}

// outputs are the reports that a command was asked for.
type outputs []output

type output struct {
	path   string
	format func(verdict.Result) string
}

// addFlags adds --html, --markdown and --junit.
func (o *outputs) addFlags(command *cobra.Command) {
	add := func(name, what string, format func(verdict.Result) string) {
		reportFlag(command, name, what, func(path string) { *o = append(*o, output{path, format}) })
	}
	add("html", "a page with plots", report.HTML)
	add("markdown", "Markdown for a pull request", report.Markdown)
	add("junit", "JUnit XML", report.JUnit)
}

func reportFlag(command *cobra.Command, name, what string, add func(path string)) {
	command.Flags().Func(name, "write "+what+" to this `file`, or - to print it", func(path string) error {
		if path == "" || slices.Contains([]string{".json", ".csv", ".flow"}, strings.ToLower(filepath.Ext(path))) {
			return errors.New("it takes the file to write, which must not be a run, a log or a flow")
		}
		add(path)
		return nil
	})
}

// writeReports writes a failure too, so that CI cannot pick up an earlier pass.
func (a *app) writeReports(out outputs, deck string, result verdict.Result) error {
	for _, output := range out {
		if output.path == "-" {
			continue
		}
		path, err := writeReport(output.path, deck, output.format(result))
		if err != nil {
			return err
		}
		if result.Run != nil {
			a.report.Stepf("Wrote %s", path)
		}
	}
	return nil
}

// writeReport gives each of several Decks its own file, and returns which.
func writeReport(path, deck, text string) (string, error) {
	if extension := filepath.Ext(path); deck != "" {
		path = strings.TrimSuffix(path, extension) + "-" + archive.FolderName(deck) + extension
	}
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, printable([]byte(text)), 0o644)
	}
	if err != nil {
		return path, fault.New(fault.Failed, "cannot write the report: %w", err).Fix("Give a file that you can write.")
	}
	return path, nil
}
