package ship

import (
	"context"
	"maps"
	"slices"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/preflight"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// Art sets all of a game's library artwork, whatever the Deck has.
func Art(ctx context.Context, deck *session.Session, game project.Game, report progress.Func) (api.ArtResult, error) {
	if len(game.Artwork) == 0 {
		return api.ArtResult{}, fault.New(fault.BadProject, "%s has no artwork", game.ID).
			Fix(`Add "artwork": {"capsule": "art/capsule.png"} to it in %s.`, game.File)
	}
	pictures, err := preflight.ReadArtwork(game, report)
	if err != nil {
		return api.ArtResult{}, err
	}
	return setArt(ctx, deck, game, pictures, slices.Collect(maps.Keys(pictures)), report)
}

func setArt(
	ctx context.Context, deck *session.Session, game project.Game, pictures map[string][]byte, kinds []string,
	report progress.Func,
) (api.ArtResult, error) {
	claim, err := deck.Claim(ctx, game.ID, "the artwork")
	if err != nil {
		return api.ArtResult{}, err
	}
	request := api.ArtRequest{Claim: claim, Pictures: map[string][]byte{}}
	for _, kind := range kinds {
		request.Pictures[kind] = pictures[kind]
	}
	result, err := session.Do(ctx, deck, api.Art, request, report, report)
	if len(result.Kept) > 0 {
		report.Warnf("Artwork that was chosen on the Deck is kept as %s", preflight.ListOf(result.Kept))
	}
	return result, err
}
