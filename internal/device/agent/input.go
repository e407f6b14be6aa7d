//go:build linux

package agent

import (
	"context"
	"os"
	"os/signal"

	"deckhand/internal/api"
	"deckhand/internal/device/sequencer"
)

func handleInput(server api.Server, player *sequencer.Player) {
	api.Input.Handle(server, func(ctx context.Context, request api.InputRequest, stream api.Stream[api.InputEvent]) (api.InputResult, error) {
		return player.Play(ctx, api.Connection(ctx), request, stream.Emit)
	})
}

// onSignal calls act each time that the signal comes, until stop.
func onSignal(wanted os.Signal, act func()) (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, wanted)
	go func() {
		for range signals {
			act()
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
