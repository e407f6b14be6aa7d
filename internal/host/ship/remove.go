package ship

import (
	"context"

	"deckhand/internal/api"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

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
