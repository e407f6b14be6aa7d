package ops

import (
	"context"

	"deckhand/internal/fault"
	"deckhand/internal/host/diagnose"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// Doctor checks the link, the Deck and Steam.
var Doctor = Op[diagnose.DoctorRequest, diagnose.Checkup]{
	gameless: always[diagnose.DoctorRequest],
	prepare: func(
		_ context.Context, c call[diagnose.DoctorRequest],
	) (session.Workflow[diagnose.Checkup], func(), error) {
		if c.decks > 1 && c.request.Bundle != "" {
			return nil, nil, fault.New(fault.Usage, "a bundle is of one Deck").Fix("Name one with --deck.")
		}
		return func(ctx context.Context, deck *session.Session, report progress.Func) (diagnose.Checkup, error) {
			return diagnose.Doctor(ctx, deck, c.request, report)
		}, func() {}, nil
	},
	summary: func(_ project.Game, checkup diagnose.Checkup) Summary {
		return Summary{Text: checkup.Text(), Unmet: checkup.Problems > 0}
	},
}
