//go:build linux

package agent

import (
	"context"

	"deckhand/internal/api"
	"deckhand/internal/device/sequencer"
)

func handleLive(server api.Server, player *sequencer.Player) {
	api.View.Handle(server, func(ctx context.Context, _ api.None, stream api.Stream[api.LiveFrame]) (api.None, error) {
		return api.None{}, player.View(ctx, stream, stream.Emit)
	})
	api.Control.Handle(server, func(ctx context.Context, request api.ControlRequest, stream api.Stream[api.ControlEvent]) (api.None, error) {
		return api.None{}, player.Control(ctx, request, stream, stream.Emit)
	})
}
