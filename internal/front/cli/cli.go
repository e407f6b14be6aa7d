// Package cli is the command line: it parses, calls a workflow, and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"deckhand/internal/fault"
	"deckhand/internal/host/link"
)

// version is set by the linker in a release.
var version = "0.1.0-dev"

// limitMemory has the collector work harder rather than let a send of a large build take more, on either end.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(150 << 20)
	}
}

// postponeCollection spares the many commands that are over in a few milliseconds the garbage collector's first runs.
func postponeCollection() {
	usual := debug.SetGCPercent(-1)
	time.AfterFunc(50*time.Millisecond, func() {
		if chosen := debug.SetGCPercent(usual); chosen >= 0 { // by the command, meanwhile
			debug.SetGCPercent(chosen)
		}
	})
}

// The exit statuses besides 0.
const (
	exitUnmet   = 1 // a regression, or a failed expectation
	exitFailure = 2
)

func exitFor(failure *fault.Error) int {
	if failure.Code == fault.ExpectationFailed {
		return exitUnmet
	}
	return exitFailure
}

// app is what every command shares.
type app struct {
	*printer
	deckName string
	started  bool // the command line was accepted
	end      context.CancelCauseFunc
}

// exitStatus ends a command that has said all there is to say.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }

// Main runs a command line and returns its exit status.
func Main(args []string) int {
	runHiddenRole(args)
	if slices.Equal(args, link.SharerArgs) {
		_ = link.RunSharer(os.Stdin) // nobody waits for it, and a command that needs to will meet the same fault
		return 0
	}
	postponeCollection()
	a := &app{printer: newPrinter(os.Stdout, os.Stderr)}
	if dash := slices.Index(args, "--"); dash >= 0 { // the rest are the game's
		a.secrets = a.secrets.WithArgs(args[dash+1:]...)
	}
	status := a.run(a.untilEnded(), args)
	if !a.finish() {
		return exitFailure
	}
	return status
}

func (a *app) run(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if status, done := errors.AsType[exitStatus](err); done || err == nil {
		return int(status)
	}
	if !a.started {
		a.json = slices.Contains(args, "--json") // parsing may have stopped short of it
		a.secrets = a.secrets.WithArgs(args...)  // the game's may lack their --
		err = fault.New(fault.Usage, "%w", err).Fix("See `%s --help`.", command.CommandPath())
	}
	failure := fault.From(err)
	// Lost output cancels a command, and finish reports that instead.
	lostOutput := a.rawStdout.err() != nil || errors.Is(context.Cause(ctx), errReaderGone)
	if !lostOutput || failure.Code != fault.Cancelled {
		a.failure(failure)
	}
	return exitFor(failure)
}

func (a *app) start(command *cobra.Command, _ []string) {
	a.started = true
	// These print an address and then serve, so a script may take that line and close the pipe.
	if name := command.Name(); name != "ui" && name != "virtual" {
		a.endWithReader()
	}
	// The first two keep a connection of their own, and the others are about the login itself.
	if !slices.Contains([]string{"ui", "mcp", "doctor", "pair"}, command.Name()) {
		command.SetContext(link.Sharing(command.Context()))
	}
}

func (a *app) rootCommand() *cobra.Command {
	showVersion := false
	root := &cobra.Command{
		Use:   "deckhand",
		Short: "Build, send and run your game on a Steam Deck",
		Example: `  deckhand pair            once: approve it on the Deck
  deckhand send --launch   in the game's folder: build, send, start
  deckhand logs -f         what the game prints`,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: a.start,
		RunE: func(command *cobra.Command, _ []string) error {
			if showVersion {
				_, err := fmt.Fprintln(command.OutOrStdout(), version)
				return err
			}
			if a.json {
				return fault.New(fault.Usage, "no command").Fix("See `deckhand --help`.")
			}
			return errors.Join(command.Help(), exitStatus(exitFailure))
		},
	}
	// Cobra's own would need text/template: see "The binary's size" in docs/architecture.md.
	root.Flags().BoolVarP(&showVersion, "version", "v", false, "version for deckhand")
	root.PersistentFlags().StringVar(&a.deckName, "deck", "",
		"the Deck's `name` or address, or \"local\"; send, launch, stop, measure and play also take a,b or \"all\" (default: the last one paired)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result, or the error, as JSON")
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Reach a Deck", a.pairCommand(), a.unpairCommand(), a.statusCommand(), a.verbatim(a.shellCommand()),
		a.virtualCommand())
	group("Projects", a.initCommand(), a.addCommand(), a.forgetCommand(), a.gamesCommand())
	group("Ship", a.sendCommand(), a.launchCommand(), a.stopCommand(), a.logsCommand(), a.backtraceCommand(), a.artCommand(),
		a.removeCommand())
	group("See and play", a.uiCommand(), a.screenshotCommand(), a.readCommand(), a.inputCommand())
	group("Measure", a.measureCommand(), a.profileCommand(), a.compareCommand(), a.reportCommand(), a.runsCommand(),
		a.bisectCommand())
	group("Playtest", a.playCommand(), a.reviewCommand(), a.savesCommand(), a.recordCommand())
	group("Diagnose", a.doctorCommand(), a.contextCommand(), a.steamCommand())
	group("For agents", a.mcpCommand(), a.skillCommand(), a.guideCommand())
	group("On the Deck", a.claudeCommand(), a.updateCommand(), a.setupCommand(), a.agentCommand())
	root.AddCommand(&cobra.Command{
		Use: "version", Hidden: true, RunE: func(*cobra.Command, []string) error { return a.sayText(version + "\n") },
	})
	return root
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
