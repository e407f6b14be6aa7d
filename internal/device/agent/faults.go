//go:build linux

package agent

import (
	"context"

	"deckhand/internal/api"
	"deckhand/internal/api/faultlog"
)

func handleFaults(server api.Server, log faultlog.Log) {
	api.FaultLog.Handle(server, func(context.Context, api.None, api.Stream[api.None]) (string, error) {
		return log.Read(), nil
	})
	api.LogFault.Handle(server, func(_ context.Context, what string, _ api.Stream[api.None]) (api.None, error) {
		log.Add(what, "")
		return api.None{}, nil
	})
}
