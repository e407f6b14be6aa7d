package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/front/mcp"
	"deckhand/internal/host/claude"
	"deckhand/internal/host/session"
)

func (a *app) claudeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "claude",
		Short: "Run Claude Code on the Deck, to drive it from your phone",
		Example: `  deckhand claude start    prints a link and its QR code
  deckhand claude status
  deckhand claude stop`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fault.New(fault.Usage, "no command for Claude Code").
				Fix("Give start, status or stop, or see `deckhand claude --help`.")
		},
	}
	supervise := &cobra.Command{
		Use:    "supervise",
		Hidden: true,
		RunE:   func(command *cobra.Command, _ []string) error { return superviseClaude(command.Context()) },
	}
	start := &cobra.Command{Use: "start", Short: "Start a session, and print its link"}
	resume := &cobra.Command{
		Use:   "resume [ID]",
		Short: "Carry on the last session, even one that has lost its link, or a past one",
		Args:  cobra.MaximumNArgs(1),
	}
	stop := &cobra.Command{Use: "stop", Short: "End the session"}
	folders := &cobra.Command{Use: "folders", Short: "List the folders that the panel offers"}
	login := &cobra.Command{Use: "login", Short: "Sign Claude Code in to your claude.ai account"}
	command.AddCommand(
		a.claudeStartCommand(start, ""),
		a.claudeStatusCommand(),
		claudeQuery(a, stop, claude.Remote.Stop, func(claude.Status) { a.sayf("Claude Code is stopped.") }),
		a.claudeStartCommand(resume, api.LastSession),
		a.claudeAnswerCommand(),
		a.claudeSessionsCommand(),
		claudeQuery(a, folders, claude.Remote.Folders, a.sayFolders),
		a.claudeInstallCommand(),
		a.claudeAction(login, api.Stopped, claude.Remote.Login),
		a.claudeSettingsCommand(),
		supervise,
	)
	return command
}

func (a *app) withClaude(run func(claude.Remote) error) error {
	return a.withDeck(func(deck *session.Session) error { return run(claude.Remote{Deck: deck, Report: a.report}) })
}

// claudeCall is a method of claude.Remote, or a function like one.
type claudeCall[T any] func(claude.Remote, context.Context) (T, error)

// claudeQuery completes a command that makes a call and prints its result. By default it takes no arguments.
func claudeQuery[T any](a *app, command *cobra.Command, call claudeCall[T], say func(T)) *cobra.Command {
	if command.Args == nil {
		command.Args = cobra.NoArgs
	}
	command.RunE = func(*cobra.Command, []string) error {
		return a.withClaude(func(remote claude.Remote) error {
			result, err := call(remote, command.Context())
			if err != nil {
				return err
			}
			return a.result(result, func() { say(result) })
		})
	}
	return command
}

// claudeAction completes a command that begins something and waits for its goal. At a terminal, it puts
// Claude Code's questions to the user.
func (a *app) claudeAction(
	command *cobra.Command, goal api.ClaudeState, begin claudeCall[claude.Status],
) *cobra.Command {
	noWait := command.Flags().Bool("no-wait", false, "return at once, and leave the rest to \"claude status\"")
	return claudeQuery(a, command, func(remote claude.Remote, ctx context.Context) (claude.Status, error) {
		status, err := begin(remote, ctx)
		for err == nil && !*noWait {
			if status, err = remote.Settle(ctx, status); err != nil {
				break
			}
			if status.State != api.Asking || !a.canAsk() {
				return status, checkGoal(goal, status)
			}
			status, err = a.putQuestion(ctx, remote, status)
		}
		return status, err
	}, a.sayClaude)
}

// checkGoal says why a settled status is not the goal. With no goal, only a problem is a failure.
func checkGoal(goal api.ClaudeState, status claude.Status) error {
	switch {
	case status.State == api.SignedOut && goal == api.SignedOut && status.Problem.Code == fault.ClaudeSignedOut:
		return nil
	case status.Problem != nil:
		return status.Failure()
	case goal == api.Running && status.State == api.Asking:
		return fault.New(fault.ClaudeAsks, "Claude Code has a question before it starts:\n%s",
			questionText(status.Question)).
			Fix("It is waiting. Reply with `deckhand claude answer`, or in the panel.")
	case goal == api.Running && status.State != api.Running:
		return fault.New(fault.Cancelled, "the session was stopped before it had a link").Fix("Start it again.")
	}
	return nil
}

func (a *app) claudeStartCommand(command *cobra.Command, resume string) *cobra.Command {
	request := api.ClaudeRequest{Resume: resume}
	flags := command.Flags()
	flags.StringVar(&request.Folder, "folder", "",
		"the `path` on the Deck to work in (default: a folder of deckhand's, or the resumed session's)")
	flags.StringVar(&request.Model, "model", "", "a `name` such as sonnet or opus (default: Claude Code's)")
	flags.StringVar(&request.Effort, "effort", "",
		"the `level`: low, medium, high, xhigh or max (default: Claude Code's)")
	flags.DurationVar(&request.Timeout, "timeout", 0,
		"how long to wait for the link, as a `time` such as 90s (default 30s)")
	if resume == "" {
		flags.StringVar(&request.Resume, "resume", "", "carry on the past session with this `id`")
	}
	start := func(remote claude.Remote, ctx context.Context) (claude.Status, error) {
		if request.Timeout < 0 {
			return claude.Status{}, fault.New(fault.Usage, "--timeout is negative").Fix("Give a time such as 90s.")
		}
		request.Resume = cmp.Or(flags.Arg(0), request.Resume)
		request.AllowedTools = mcp.ReadOnlyTools()
		a.report.Stepf("Starting Claude Code on %s", remote.Deck.Deck.Name)
		return remote.Start(ctx, request)
	}
	return a.claudeAction(command, api.Running, start)
}

func (a *app) claudeAnswerCommand() *cobra.Command {
	var answer api.Answer
	command := &cobra.Command{
		Use:     "answer OPTION|CODE|-",
		Short:   "Answer the question that Claude Code is asking",
		Example: "  deckhand claude answer 2\n  deckhand claude answer yes\n  deckhand claude answer - <code.txt",
		Args:    cobra.ExactArgs(1),
	}
	command.Flags().StringVar(&answer.Question, "question", "",
		"answer only if the question is still the one with this `id`")
	return a.claudeAction(command, "", func(remote claude.Remote, ctx context.Context) (_ claude.Status, err error) {
		answer.Text = command.Flags().Arg(0)
		if answer.Text == "-" {
			if answer.Text, err = a.askLine(ctx, ""); err != nil {
				return claude.Status{}, err
			}
		}
		return remote.Answer(ctx, answer)
	})
}

func (a *app) claudeInstallCommand() *cobra.Command {
	command := &cobra.Command{Use: "install", Short: "Install Claude Code with its own installer"}
	agreed := command.Flags().Bool("yes", false, "agree without being asked")
	install := func(remote claude.Remote, ctx context.Context) (claude.Status, error) {
		what := "This downloads Anthropic's installer from claude.ai and runs it on " + remote.Deck.Deck.Name +
			", to put Claude Code in ~/.local/bin."
		if !*agreed && !a.confirm(ctx, what) {
			return claude.Status{}, fault.New(fault.Usage, "installing Claude Code needs your consent").
				Fix("%s Add --yes to agree.", what)
		}
		return remote.Install(ctx)
	}
	return a.claudeAction(command, api.SignedOut, install)
}

func (a *app) claudeStatusCommand() *cobra.Command {
	command := &cobra.Command{Use: "status", Short: "Show the session's state and link"}
	after := command.Flags().String("after", "", "wait up to 25 s for a status other than this `revision`")
	return claudeQuery(a, command, func(remote claude.Remote, ctx context.Context) (claude.Status, error) {
		return remote.Status(ctx, *after)
	}, a.sayClaude)
}

func (a *app) claudeSessionsCommand() *cobra.Command {
	limit := 20
	command := &cobra.Command{Use: "sessions", Short: "List past sessions, the newest first"}
	command.Flags().Func("limit", "list at most this `number` (default 20)", wholeNumber(&limit, 1, 100_000))
	return claudeQuery(a, command, func(remote claude.Remote, ctx context.Context) ([]api.PastSession, error) {
		return remote.Sessions(ctx, limit)
	}, a.sayPastSessions)
}

func (a *app) claudeSettingsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "settings [KEY=VALUE...]",
		Short: "Show or change what this machine's Decky panel remembers",
	}
	reset := command.Flags().Bool("reset", false, "move the settings aside, and start from the defaults")
	command.RunE = func(_ *cobra.Command, changes []string) (err error) {
		if *reset {
			err = claude.ResetSettings()
		}
		if err == nil && len(changes) > 0 {
			err = claude.ChangeSettings(changes)
		}
		if err != nil {
			return err
		}
		s, err := claude.ReadSettings()
		if err != nil {
			return err
		}
		return a.result(s, func() {
			a.sayf("folder=%s\nmodel=%s\neffort=%s\nsidebar_tab=%t\nauto_update=%t",
				s.Folder, s.Model, s.Effort, s.SidebarTab, s.AutoUpdate)
		})
	}
	return command
}
