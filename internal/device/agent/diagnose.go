//go:build linux

package agent

import (
	"context"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/facts"
	"deckhand/internal/device/steam/debugger"
	"deckhand/internal/device/steam/logs"
	"deckhand/internal/device/wifi"
)

func handleDiagnose(server api.Server, home string) {
	steam := debugger.Debugger{Home: home}
	api.SteamTargets.Handle(server, func(ctx context.Context, _ api.None, _ api.Stream[api.None]) ([]api.Target, error) {
		return steam.Targets(ctx)
	})
	api.SteamEval.Handle(server, func(ctx context.Context, request api.EvalRequest, _ api.Stream[api.None]) (api.Evaluation, error) {
		return steam.Eval(ctx, request)
	})
	api.SetDebugger.Handle(server, func(_ context.Context, request api.DebuggerRequest, _ api.Stream[api.None]) (api.Debugger, error) {
		return steam.Set(request)
	})
	api.ListLogs.Handle(server, func(ctx context.Context, _ api.None, _ api.Stream[api.None]) ([]api.SteamLog, error) {
		return logs.List(ctx, home, facts.Private(home)), nil
	})
	api.SteamLogs.Handle(server, func(ctx context.Context, request api.SteamLogsRequest, stream api.Stream[api.SteamLog]) (api.None, error) {
		return api.None{}, logs.Read(ctx, home, request, facts.Private(home), stream.Emit)
	})
	api.Look.Handle(server, func(ctx context.Context, request api.LookRequest, _ api.Stream[api.None]) (api.Surroundings, error) {
		return facts.Look(ctx, home, request.PID), nil
	})
	api.Clock.Handle(server, func(context.Context, api.None, api.Stream[api.None]) (time.Time, error) { return time.Now(), nil })
	api.TurnOffPowerSave.Handle(server, func(ctx context.Context, _ api.None, _ api.Stream[api.None]) (api.WiFi, error) {
		return wifi.TurnOffPowerSave(ctx)
	})
	api.Examine.Handle(server, func(ctx context.Context, _ api.None, _ api.Stream[api.None]) (api.Examination, error) {
		return facts.Examine(ctx, home), nil
	})
}
