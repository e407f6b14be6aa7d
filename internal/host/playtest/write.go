package playtest

import (
	"context"
	"slices"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
	"deckhand/internal/redact"
	"deckhand/internal/steps"
)

// Write makes a flow's text of what has just been played, as flow.Text does.
// A game that draws only on a change would fail that flow as hung, so for one the flow allows it.
func Write(ctx context.Context, deck *session.Session, game string, args []string, sequence []steps.Step, report progress.Func, last ...string) string {
	text := flow.Text(args, sequence, last...)
	if !slices.Equal(redact.Args(args), args) {
		report.Warnf("The flow's `launch` holds a secret, so only you can read its file. Do not commit it as it is.")
	}
	if isStill(ctx, deck, game) {
		report.Warnf("%s is not drawing, so the flow begins with `allow stall 1h`. If it has hung, delete that line.", game)
		return "allow stall 1h   # the game was not drawing when this was saved\n" + text
	}
	return text
}

// isStill reports whether the game runs, and is seen to draw nothing for a second.
func isStill(ctx context.Context, deck *session.Session, game string) (still bool) {
	ctx, known := context.WithTimeout(context.WithoutCancel(ctx), api.Silence)
	defer known()
	_, _ = session.Do(ctx, deck, api.FollowGame, api.FollowRequest{Game: game, Freezes: true}, func(beat api.GameStatus) {
		if still = still || !beat.Blind && beat.Silence > time.Second; still || beat.Blind || beat.Draws {
			known()
		}
	}, progress.Discard)
	return still
}
