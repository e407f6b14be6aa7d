//go:build linux

package agent

import (
	"context"
	"os"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/facts"
	"deckhand/internal/device/frames"
	"deckhand/internal/device/game"
	"deckhand/internal/device/lock"
	"deckhand/internal/device/sequencer"
	"deckhand/internal/fault"
	"deckhand/internal/glitchless"
	"deckhand/internal/progress"
)

func handleGames(server api.Server, id identity, games *game.Library, player *sequencer.Player) {
	api.Status.Handle(server, func(ctx context.Context, _ api.None, _ api.Stream[api.None]) (api.DeckStatus, error) {
		status, err := games.Status(ctx)
		status.Agent = api.AgentInfo{PID: os.Getpid(), Build: id.build}
		status.Mode, status.Battery, status.Measuring = facts.Mode(id.home), frames.New(id.home, games).Battery(), lock.QuietIn(id.home).Measuring()
		return status, err
	})
	api.Send.Handle(server, func(ctx context.Context, request api.SendRequest, stream api.Stream[progress.Event]) (api.SendResult, error) {
		return games.Receive(ctx, request, stream, stream.Emit)
	})
	api.Art.Handle(server, func(ctx context.Context, request api.ArtRequest, stream api.Stream[progress.Event]) (api.ArtResult, error) {
		return games.SetArt(ctx, request, stream.Emit)
	})
	api.Launch.Handle(server, func(ctx context.Context, request api.LaunchRequest, stream api.Stream[progress.Event]) (api.LaunchResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			_, _ = stream.Read(make([]byte, 1))
			cancel()
		}()
		if request.OwnPad { // some games look for pads only as they start
			if err := player.PlugInPad(ctx); err != nil {
				progress.Func(stream.Emit).Warnf("The game starts without deckhand's pad: %v. %s", err, fault.From(err).Remedy)
			}
		}
		return games.Launch(ctx, request, stream.Emit)
	})
	api.Stop.Handle(server, func(ctx context.Context, claim api.Claim, stream api.Stream[progress.Event]) (api.StopResult, error) {
		return games.Stop(ctx, claim, stream.Emit)
	})
	api.Logs.Handle(server, func(ctx context.Context, request api.LogsRequest, stream api.Stream[api.Log]) (api.None, error) {
		return api.None{}, games.Logs(ctx, request, stream.Emit)
	})
	api.Crashes.Handle(server, func(ctx context.Context, gameID string, stream api.Stream[api.CrashPiece]) (api.None, error) {
		return api.None{}, games.Crashes(ctx, gameID, stream.Emit)
	})
	api.Owner.Handle(server, func(_ context.Context, gameID string, _ api.Stream[api.None]) (api.Origin, error) {
		return games.Owner(gameID), nil
	})
	api.FindLibraries.Handle(server, func(_ context.Context, request api.LibrariesRequest, _ api.Stream[api.None]) (api.Libraries, error) {
		return games.Libraries(request), nil
	})
	api.ReachIntake.Handle(server, func(ctx context.Context, intake string, _ api.Stream[api.None]) (api.None, error) {
		return api.None{}, glitchless.Health(ctx, intake, 4*time.Second)
	})
	api.Remove.Handle(server, func(ctx context.Context, claim api.Claim, stream api.Stream[progress.Event]) (api.RemoveResult, error) {
		return games.Remove(ctx, claim, stream.Emit)
	})
	api.Hold.Handle(server, func(ctx context.Context, job api.Job, stream api.Stream[api.HoldEvent]) (api.None, error) {
		release, err := games.Hold(ctx, job, func(event progress.Event) { stream.Emit(api.HoldEvent{Waiting: event}) })
		if err != nil {
			return api.None{}, err
		}
		defer release()
		if job.OwnsInput {
			defer player.Reserve(job.By)()
		}
		stream.Emit(api.HoldEvent{Granted: true})
		<-ctx.Done()
		return api.None{}, api.Lost() // only a host that is still there when the agent goes hears this
	})
}
