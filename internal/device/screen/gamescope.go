//go:build linux

package screen

import (
	"context"
	"image"

	"deckhand/internal/device/gamescope"
	"deckhand/internal/picture"
)

type gamescopeScreen struct{ *gamescope.Compositor }

func (g gamescopeScreen) capture(ctx context.Context, overlays bool) (*Frame, error) {
	shot, err := g.Screenshot(ctx, overlays)
	if err != nil {
		return nil, err
	}
	frame, err := frameOfPNG("gamescope", shot.Taken, shot.PNG)
	if err != nil || overlays {
		return frame, err
	}
	// Newer versions give the game alone at the size that it renders at, whose pixels are not where a click would go.
	size, area, err := g.Place(frame.Size)
	if err != nil || size == frame.Size {
		return frame, err
	}
	game, err := frame.Image()
	if err != nil {
		return nil, err
	}
	return frameOf(frame.Source, frame.Taken, picture.Compose(size, map[image.Rectangle]*image.RGBA{area: game})), nil
}
