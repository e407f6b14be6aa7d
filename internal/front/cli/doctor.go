package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/diagnose"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

func (a *app) doctorCommand() *cobra.Command {
	request := diagnose.DoctorRequest{Version: version}
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the link, what deckhand can do on the Deck, and Steam's health",
		Long:  "Checks the link, what deckhand can do on the Deck, and Steam's health, also while Steam is down.\nIt changes nothing unasked, and exits 1 if it finds a problem.",
		Args:  cobra.NoArgs,
	}
	command.Flags().StringVar(&request.Bundle, "bundle", "", "also write a redacted .zip `file` to attach to a bug report")
	command.Flags().BoolVar(&request.NoPowerSave, "no-wifi-power-save", false,
		"first turn off the Deck's Wi-Fi power saving, for quicker answers, until it restarts")
	command.RunE = func(command *cobra.Command, _ []string) error {
		doctor := func(ctx context.Context, deck *session.Session, report progress.Func) (diagnose.Checkup, error) {
			return diagnose.Doctor(ctx, deck, request, report)
		}
		decks, err := session.FleetOf(a.deckName)
		switch {
		case a.deckName == "" && fault.Is(err, fault.NotPaired):
			checkup, err := doctor(command.Context(), nil, a.report)
			if err != nil {
				return err
			}
			return sayOutcomes(a, decks, []session.Outcome[diagnose.Checkup]{{Result: &checkup}}, a.sayCheckup)
		case err != nil:
			return err
		case len(decks.Sessions) > 1 && request.Bundle != "":
			return fault.New(fault.Usage, "a bundle is of one Deck").Fix("Name one with --deck.")
		}
		defer decks.Close()
		return onEach(command.Context(), a, decks, doctor, a.sayCheckup)
	}
	return command
}

func (a *app) sayCheckup(checkup diagnose.Checkup) {
	titles := map[string]string{diagnose.AreaLink: "The link", diagnose.AreaCapabilities: "What deckhand can do there", diagnose.AreaSteam: "Steam"}
	if checkup.Deck != nil {
		titles[diagnose.AreaLink] += " to " + checkup.Deck.Name
	}
	for i, finding := range checkup.Findings {
		if i == 0 {
			a.sayf("%s", titles[finding.Area])
		} else if finding.Area != checkup.Findings[i-1].Area {
			a.sayf("\n%s", titles[finding.Area])
		}
		level := string(finding.Level)
		if finding.Level == diagnose.Problem || finding.Level == diagnose.Warning {
			level = strings.ToUpper(level)
		}
		a.sayf("  %-7s  %s", level, finding.Summary)
		if finding.Level != diagnose.OK {
			for _, evidence := range finding.Evidence {
				a.sayf("%11s- %s", "", evidence)
			}
			if i > 0 && finding.Remedy == checkup.Findings[i-1].Remedy {
				finding.Remedy = "The same."
			}
			a.sayf("%11sTo do: %s", "", finding.Remedy)
		}
	}
	a.sayf("\n%s, %s.", count(checkup.Problems, "problem", "problems"), count(checkup.Warnings, "warning", "warnings"))
	if checkup.Bundle != "" {
		a.sayf("Wrote %s. Names, ids and tokens are replaced in it; look through it before you share it.", checkup.Bundle)
	}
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

func (a *app) deckCommand(command *cobra.Command, run func(context.Context, *session.Session, []string) error) *cobra.Command {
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
	evidence := append(append(named(s.Display.GamescopeProcesses), named(s.Display.DesktopProcesses)...), s.Display.RuntimeSockets...)
	if g := s.Display.Gamescope; g != nil {
		evidence = append(evidence, fmt.Sprintf("gamescope answers (%dx%d at %d Hz)", g.Width, g.Height, g.RefreshHz))
	}
	mode := map[diagnose.Mode]string{diagnose.Gaming: "is in Gaming Mode", diagnose.Desktop: "is in Desktop Mode", diagnose.NoSession: "has no graphical session"}
	say(fmt.Sprintf("%s %s.", s.Deck.Name, mode[s.Display.Mode]), s.Display.Consequence, evidence...)
	if s.Focus != nil && s.Focus.AppID != 0 {
		say(fmt.Sprintf("In front: %s.", s.Focus.App), s.Focus.Consequence)
	}
	say(map[bool]string{true: "Started by Decky.", false: "Not started by Decky."}[s.Origin.InsidePlugin],
		s.Origin.Consequence, strings.Join(named(s.Origin.Ancestors), " < "), s.Origin.Unit)
	fmt.Fprint(a.stdout, s.Machine.Markdown())
}
