package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/diagnose"
	"deckhand/internal/host/ops"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
)

func (a *app) doctorCommand() *cobra.Command {
	request := diagnose.DoctorRequest{Version: version}
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the link, what deckhand can do on the Deck, and Steam's health",
		Long:  "Checks the link, what deckhand can do on the Deck, and Steam's health, also while Steam is down.\nIt changes nothing unasked, and exits 1 if it finds a problem.",
		Args:  cobra.NoArgs,
	}
	command.Flags().StringVar(&request.Bundle, "bundle", "",
		"also write a redacted .zip `file` to attach to a bug report")
	command.Flags().BoolVar(&request.NoPowerSave, "no-wifi-power-save", false,
		"first turn off the Deck's Wi-Fi power saving, for quicker answers, until it restarts")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if _, err := session.To(a.deckName); a.deckName != "" || !fault.Is(err, fault.NotPaired) {
			return perform(command.Context(), a, ops.Doctor, ops.Caller{}, request)
		}
		checkup, err := diagnose.Doctor(command.Context(), nil, request, a.report)
		if err != nil {
			return err
		}
		outcomes := []session.Outcome[diagnose.Checkup]{{Result: &checkup}}
		return sayOutcomes(a, session.Fleet{}, ops.Doctor.Summarise(project.Game{}, outcomes))
	}
	return command
}

func (a *app) contextCommand() *cobra.Command {
	return a.deckCommand(&cobra.Command{
		Use:   "context",
		Short: "Show the Deck's mode, the app in front, what started us, and the machine",
		Args:  cobra.NoArgs,
	}, func(ctx context.Context, deck *session.Session, _ []string) error {
		situation, err := diagnose.Context(ctx, deck, a.report)
		if err != nil {
			return err
		}
		return a.result(situation, func() { a.saySituation(situation) })
	})
}

// deckCommand has a command run on one Deck.
func (a *app) deckCommand(
	command *cobra.Command, run func(context.Context, *session.Session, []string) error,
) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		return a.withDeck(func(deck *session.Session) error { return run(command.Context(), deck, args) })
	}
	return command
}

func (a *app) saySituation(s diagnose.Situation) {
	named := func(processes []api.Process) (names []string) {
		for _, process := range processes {
			names = append(names, fmt.Sprintf("%s (%d)", process.Name, process.PID))
		}
		return names
	}
	say := func(fact, consequence string, evidence ...string) {
		a.sayf("%s", fact)
		if text := strings.Trim(strings.Join(evidence, ", "), ", "); text != "" {
			a.sayf("  Seen: %s", text)
		}
		a.sayf("  %s\n", consequence)
	}
	evidence := slices.Concat(named(s.Display.GamescopeProcesses), named(s.Display.DesktopProcesses),
		s.Display.RuntimeSockets)
	if g := s.Display.Gamescope; g != nil {
		evidence = append(evidence, fmt.Sprintf("gamescope answers (%dx%d at %d Hz)", g.Width, g.Height, g.RefreshHz))
	}
	mode := map[diagnose.Mode]string{
		diagnose.Gaming:    "is in Gaming Mode",
		diagnose.Desktop:   "is in Desktop Mode",
		diagnose.NoSession: "has no graphical session",
	}
	say(fmt.Sprintf("%s %s.", s.Deck.Name, mode[s.Display.Mode]), s.Display.Consequence, evidence...)
	if s.Focus != nil && s.Focus.AppID != 0 {
		say(fmt.Sprintf("In front: %s.", s.Focus.App), s.Focus.Consequence)
	}
	origin := "Not started by Decky."
	if s.Origin.InsidePlugin {
		origin = "Started by Decky."
	}
	say(origin, s.Origin.Consequence, strings.Join(named(s.Origin.Ancestors), " < "), s.Origin.Unit)
	fmt.Fprint(a.stdout, s.Machine.Markdown())
}
