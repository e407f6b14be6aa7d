package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/diagnose"
	"deckhand/internal/host/session"
)

func (a *app) steamCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "steam",
		Short: "Read Steam's logs, and look inside the running client",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fault.New(fault.Usage, "steam needs one of logs, snippet, targets, eval and debugger").
				Fix("See `deckhand steam --help`.")
		},
	}
	command.AddCommand(a.steamLogsCommand(), a.snippetCommand(), a.steamTargetsCommand(),
		a.evalCommand(), a.debuggerCommand())
	return command
}

// sayTable prints lines whose cells are separated by tabs.
func sayTable[T any](a *app, heading string, rows []T, line func(T) string) {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, heading)
	for _, row := range rows {
		fmt.Fprintln(table, line(row))
	}
	_ = table.Flush()
}

func (a *app) sayJSON(value []byte) {
	var indented bytes.Buffer
	_ = json.Indent(&indented, value, "", "  ")
	a.sayf("%s", &indented)
}

func (a *app) steamLogsCommand() *cobra.Command {
	var request api.SteamLogsRequest
	command := &cobra.Command{
		Use:   "logs [NAME...]",
		Short: "List or read the logs of Steam, Proton, gamescope and Decky",
		Long:  "Reads the logs that are named, without account names, ids and tokens. With no name it lists them,\nor reads them all if it is given a time, a pattern, -n or -f.",
		Example: `  deckhand steam logs content -f
  deckhand steam logs --since 10m --grep '/(?i)error|fail/'
  deckhand steam logs proton -n 0 > proton.txt`,
	}
	flags := command.Flags()
	flags.IntVarP(&request.Lines, "lines", "n", 80, "how many of each log's last matching lines; 0 is all")
	flags.StringVar(&request.Since, "since", "",
		"from this `time`: an age such as 10m or 2d, or 14:30 on the Deck's clock")
	flags.StringVar(&request.Until, "until", "", "up to this `time`")
	flags.StringVar(&request.Pattern, "grep", "",
		"only lines with this `text`, in either case, or that match /a regular expression/")
	flags.BoolVarP(&request.Follow, "follow", "f", false, "go on as the logs grow, until Ctrl-C")
	return a.deckCommand(command, func(ctx context.Context, deck *session.Session, names []string) error {
		request.Names = names
		filtered := request.Since+request.Until+request.Pattern != ""
		if len(names) == 0 && !filtered && !request.Follow && !flags.Changed("lines") {
			return a.listLogs(ctx, deck)
		}
		if a.json && !request.Follow {
			logs, err := diagnose.Logs(ctx, deck, request, a.report)
			if err != nil {
				return err
			}
			return a.result(logs, nil)
		}
		var last string
		err := diagnose.StreamLogs(ctx, deck, request, func(piece api.SteamLog) {
			_ = a.result(piece, func() {
				if piece.Name != last && (len(names) != 1 || names[0] != piece.Name || last != "") {
					a.sayf("==> %s <==", piece.Name)
				}
				fmt.Fprint(a.stdout, piece.Text)
			})
			last = piece.Name
		}, a.report)
		if request.Follow && ctx.Err() != nil {
			return nil
		}
		if err == nil && last == "" {
			a.report.Stepf("There are no such lines.")
		}
		return err
	})
}

func (a *app) listLogs(ctx context.Context, deck *session.Session) error {
	logs, err := diagnose.ListLogs(ctx, deck, a.report)
	if err != nil {
		return err
	}
	return a.result(logs, func() {
		if len(logs) == 0 {
			a.sayf("%s has no logs of Steam, Proton, gamescope or Decky.", deck.Deck.Name)
			return
		}
		sayTable(a, "NAME\tSIZE\tCHANGED\tHOLDS", logs, func(log api.SteamLog) string {
			if log.Modified == 0 {
				return log.Name + "\t\t\t" + log.Holds
			}
			changed := time.Unix(log.Modified, 0).Format(time.DateTime)
			return fmt.Sprintf("%s\t%s\t%s\t%s", log.Name, size(log.Size), changed, log.Holds)
		})
	})
}

func (a *app) snippetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "snippet [NAME [APPID]]",
		Short:   "List or run the ready-made questions and repairs",
		Example: "  deckhand steam snippet downloads\n  deckhand steam snippet verify_game 620",
		Args:    cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.result(diagnose.Snippets, func() {
					sayTable(a, "NAME\tKIND\tJOB", diagnose.Snippets, snippetRow)
				})
			}
			request := diagnose.SnippetRequest{Name: args[0]}
			if len(args) == 2 {
				appID, err := strconv.ParseUint(args[1], 10, 32)
				if err != nil || appID == 0 {
					return fault.New(fault.Usage, "%q is not an app id", args[1]).
						Fix("It is the number that `deckhand context` shows after a game's name.")
				}
				request.AppID = uint32(appID)
			}
			return a.withDeck(func(deck *session.Session) error {
				answer, err := diagnose.RunSnippet(command.Context(), deck, request, a.report)
				if err != nil {
					return err
				}
				return a.result(answer, func() { a.sayJSON(answer) })
			})
		},
	}
}

func snippetRow(s diagnose.Snippet) string {
	app := map[diagnose.AppUse]string{diagnose.OptionalApp: " [APPID]", diagnose.RequiredApp: " APPID"}[s.App]
	if s.Changes {
		return s.Name + app + "\tacts\t" + s.Summary
	}
	return s.Name + app + "\tlooks\t" + s.Summary
}

func (a *app) steamTargetsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "targets",
		Short: "List the pages that Steam's interface is made of",
		Args:  cobra.NoArgs,
	}
	return a.deckCommand(command, func(ctx context.Context, deck *session.Session, _ []string) error {
		targets, err := diagnose.Targets(ctx, deck, a.report)
		if err != nil {
			return err
		}
		return a.result(targets, func() {
			sayTable(a, "TITLE\tTYPE\tURL", targets, func(t api.Target) string {
				return fmt.Sprintf("%.60s\t%s\t%.100s", t.Title, t.Type, t.URL)
			})
		})
	})
}

func (a *app) evalCommand() *cobra.Command {
	var request api.EvalRequest
	command := &cobra.Command{
		Use:     "eval SCRIPT",
		Short:   "Run JavaScript inside Steam, and print its value",
		Long:    "Runs JavaScript inside Steam, where it can do whatever the signed-in user can, and prints the value of its\nlast statement without tokens. It may use await. A SCRIPT of - is read from stdin.",
		Example: "  deckhand steam eval 'Object.keys(SteamClient)'\n  deckhand steam eval - --target QuickAccess < script.js",
		Args:    cobra.ExactArgs(1),
	}
	command.Flags().StringVar(&request.Target, "target", "SharedJSContext",
		"the `page`: its id, or part of its title or URL")
	command.Flags().DurationVar(&request.Limit, "timeout", api.EvalLimit, "how long the script may take")
	return a.deckCommand(command, func(ctx context.Context, deck *session.Session, args []string) error {
		request.Expression = args[0]
		if args[0] == "-" {
			decoded := transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop))
			script, err := io.ReadAll(io.LimitReader(decoded, api.MaxScript+1))
			if err != nil {
				return err
			}
			request.Expression = string(script)
		}
		value, err := diagnose.Eval(ctx, deck, request, a.report)
		if err != nil {
			return err
		}
		if value.Truncated {
			a.report.Warnf("The value is too long or too deep, and some of it is left out.")
		}
		return a.result(value, func() { a.sayJSON(value.Value) })
	})
}

func (a *app) debuggerCommand() *cobra.Command {
	var request api.DebuggerRequest
	command := &cobra.Command{
		Use:       "debugger [on|off]",
		Short:     "Show the state of Steam's debugger, which snippet, targets and eval need, or turn it on or off",
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"on", "off"},
	}
	command.Flags().BoolVar(&request.EvenIfExposed, "even-if-exposed", false,
		"turn it on although the Deck forwards it to the network")
	return a.deckCommand(command, func(ctx context.Context, deck *session.Session, args []string) error {
		request.On, request.Off = first(args) == "on", first(args) == "off"
		state, err := diagnose.Debugger(ctx, deck, request, a.report)
		if err != nil {
			return err
		}
		if state.Exposed != "" && (state.Enabled || state.Problem == nil) {
			a.report.Warnf("The network can reach it: %s. %s", state.Exposed, api.StopForwarding)
		}
		return a.result(state, func() {
			switch {
			case state.Problem == nil && request.Off:
				a.sayf("Steam's debugger is turned off, but listens until Steam restarts.")
			case request.Off:
				a.sayf("Steam's debugger is off.")
			case state.Problem == nil:
				a.sayf("Steam's debugger listens on the Deck, at %s.", state.Address)
			case request.On && state.State != api.DebuggerPortTaken:
				a.sayf("Steam's debugger is enabled, and opens when Steam next starts: choose Power > Restart Steam on the Deck.\nEvery program on the Deck can then control Steam through it.")
			default:
				a.sayf("%s.\n%s", state.Problem.Message, state.Problem.Remedy)
			}
		})
	})
}
