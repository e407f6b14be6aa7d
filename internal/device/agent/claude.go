//go:build linux

package agent

import (
	"context"

	"deckhand/internal/api"
	"deckhand/internal/device/claude"
)

func handleClaude(server api.Server, home string) {
	type code = claude.Code
	onClaude(server, home, api.ClaudeStart, code.Start)
	onClaude(server, home, api.ClaudeAnswer, code.Answer)
	onClaude(server, home, api.ClaudeAwait, code.Await)
	for call, act := range map[api.Call[api.ForClaude[api.None], api.None, api.ClaudeStatus]]func(code, context.Context) (api.ClaudeStatus, error){
		api.ClaudeInstall: code.Install, api.ClaudeLogin: code.Login, api.ClaudeStop: code.Stop,
	} {
		onClaude(server, home, call, func(c code, ctx context.Context, _ api.None) (api.ClaudeStatus, error) { return act(c, ctx) })
	}
	onClaude(server, home, api.ClaudeSessions, func(c code, _ context.Context, limit int) ([]api.PastSession, error) { return c.Sessions(limit), nil })
	onClaude(server, home, api.ClaudeFolders, func(c code, _ context.Context, _ api.None) ([]api.ClaudeFolder, error) { return c.Folders(), nil })
}

func onClaude[Request, Result any](server api.Server, home string, call api.Call[api.ForClaude[Request], api.None, Result], act func(claude.Code, context.Context, Request) (Result, error)) {
	call.Handle(server, func(ctx context.Context, asked api.ForClaude[Request], _ api.Stream[api.None]) (Result, error) {
		return act(claude.For(home, asked.Env), ctx, asked.Request)
	})
}
