//go:build linux

package agent

import (
	"context"

	"deckhand/internal/api"
	"deckhand/internal/device/frames"
	"deckhand/internal/device/game"
	"deckhand/internal/device/lock"
)

func handleMeasure(server api.Server, id identity, games *game.Library) {
	meter := frames.New(id.home, games)
	api.PlanMeasure.Handle(server, func(_ context.Context, request api.MeasurePlanRequest, _ api.Stream[api.None]) (api.MeasurePlan, error) {
		return meter.Plan(request)
	})
	api.Measure.Handle(server, func(ctx context.Context, request api.MeasureRequest, stream api.Stream[api.MeasureBegun]) (api.Recording, error) {
		defer lock.QuietIn(id.home).BlockCaptures(ctx)()
		stop := make(chan struct{})
		go func() {
			if n, _ := stream.Read(make([]byte, 1)); n > 0 {
				close(stop)
			}
		}()
		return meter.Record(ctx, request, stop, stream.Emit)
	})
}
