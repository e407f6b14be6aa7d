package ship

import (
	"context"
	"strings"

	"github.com/acarl005/stripansi"

	"deckhand/internal/api"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// DefaultLogLines is how much of a log is shown unasked.
const DefaultLogLines = 80

// LogsRequest asks for what a game printed.
type LogsRequest struct {
	Game   project.Game
	Lines  int // from the end of each log; 0 is all
	All    bool
	Follow bool
}

// Logs gives each piece of the game's output to show as it arrives, without the colours that a terminal brings out.
func Logs(
	ctx context.Context, deck *session.Session, request LogsRequest, show func(api.Log), report progress.Func,
) error {
	call := api.LogsRequest{ID: request.Game.ID, Lines: request.Lines, All: request.All, Follow: request.Follow}
	_, err := session.Do(ctx, deck, api.Logs, call, func(log api.Log) {
		if strings.Contains(log.Text, "\x1b") {
			log.Text = stripansi.Strip(log.Text)
		}
		show(log)
	}, report)
	return err
}

// Remove takes a game off the Deck. No project need list it.
func Remove(ctx context.Context, deck *session.Session, id string, report progress.Func) (api.RemoveResult, error) {
	claim, err := deck.Claim(ctx, id, "the removal")
	if err != nil {
		return api.RemoveResult{}, err
	}
	result, err := session.Do(ctx, deck, api.Remove, claim, report, report)
	for _, warning := range result.Warnings {
		report.Warnf("%s", warning)
	}
	neverNull(&result.Removed, &result.Kept, &result.Warnings)
	return result, err
}

// neverNull makes empty lists [] in JSON.
func neverNull(lists ...*[]string) {
	for _, list := range lists {
		if *list == nil {
			*list = []string{}
		}
	}
}
