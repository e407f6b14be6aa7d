//go:build linux

package agent

import (
	"context"
	"io"

	"deckhand/internal/api"
	"deckhand/internal/device/frames"
	"deckhand/internal/device/game"
	"deckhand/internal/device/record"
	"deckhand/internal/device/sequencer"
)

func handlePlaytest(server api.Server, id identity, games *game.Library, player *sequencer.Player) {
	meter := frames.New(id.home, games)
	api.FollowGame.Handle(server, func(ctx context.Context, request api.FollowRequest, stream api.Stream[api.GameStatus]) (api.Ending, error) {
		return meter.Follow(ctx, request, prompts(ctx, stream), stream.Emit)
	})
	api.AwaitEnd.Handle(server, func(ctx context.Context, gameID string, _ api.Stream[api.None]) (api.Ending, error) {
		run, err := games.Run(gameID)
		if err != nil {
			return api.Ending{}, err
		}
		return run.AwaitEnd(ctx)
	})
	api.Record.Handle(server, func(ctx context.Context, request api.RecordRequest, stream api.Stream[api.RecordEvent]) (api.None, error) {
		stop := prompts(ctx, stream)
		return api.None{}, player.BlockInput(ctx, func(ctx context.Context) error { return record.Controls(ctx, request, stop, stream.Emit) })
	})
}

// prompts delivers a signal for each byte from the caller.
func prompts(ctx context.Context, caller io.Reader) <-chan struct{} {
	signals := make(chan struct{})
	go func() {
		for one := make([]byte, 1); ; {
			if _, err := io.ReadFull(caller, one); err != nil {
				return
			}
			select {
			case signals <- struct{}{}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return signals
}
