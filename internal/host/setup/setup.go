// Package setup installs deckhand permanently on a Deck, and takes it off again.
package setup

import (
	"context"
	"os"
	"path/filepath"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// Result is the result of `setup --json`.
type Result struct {
	Deck session.Name `json:"deck"`
	api.Installation
	MCP MCP `json:"mcp"`
}

// MCP is the configuration that lets a client on this computer play on the Deck.
type MCP struct {
	Servers map[string]Server `json:"mcpServers"`
}

// Server is how a client starts one.
type Server struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// RemoveResult is the result of `setup --remove --json`.
type RemoveResult struct {
	Deck session.Name `json:"deck"`
	api.Removal
}

// Install installs or upgrades.
func Install(ctx context.Context, deck *session.Session, report progress.Func) (result Result, err error) {
	result.Deck = deck.Name()
	var restarted bool
	if result.Installation, restarted, err = call(ctx, deck, api.Setup, report); err != nil {
		return result, err
	}
	result.Changed = result.Changed || restarted
	server, err := serverFor(deck.Deck, result.Binary)
	result.MCP.Servers = map[string]Server{"deckhand": server}
	return result, err
}

// Remove undoes Install.
func Remove(ctx context.Context, deck *session.Session, report progress.Func) (RemoveResult, error) {
	removal, _, err := call(ctx, deck, api.Unsetup, report)
	// In JSON, an empty list is [].
	removal.Removed = append([]string{}, removal.Removed...)
	removal.Kept = append([]string{}, removal.Kept...)
	return RemoveResult{deck.Name(), removal}, err
}

// call tries again if the agent went, as it does when it is the service and stops itself.
func call[T any](
	ctx context.Context, deck *session.Session, call api.Call[api.None, progress.Event, T], report progress.Func,
) (result T, stopped bool, err error) {
	for range 3 {
		var client *api.Client
		if client, err = deck.Agent(ctx, report); err != nil {
			break
		}
		if result, err = call.Do(ctx, client, api.None{}, report); !fault.Is(err, fault.Unreachable) {
			break
		}
		stopped = true
		deck.Close()
	}
	return result, stopped, err
}

// serverFor names everything in full, as a client starts it without the user's PATH or shell variables.
func serverFor(deck decks.Deck, installed string) (server Server, err error) {
	server = Server{Command: installed, Args: []string{"mcp", "--deck", deck.Name}}
	if deck.Local() {
		return server, nil
	}
	if stored, err := decks.Find(deck.Name); err != nil || stored.Address != deck.Address {
		server.Args = server.Args[:1] // the environment describes this Deck
	}
	if state := os.Getenv("DECKHAND_HOME"); state != "" {
		state, _ = filepath.Abs(state)
		server.Env = map[string]string{"DECKHAND_HOME": state}
	}
	server.Command, err = os.Executable()
	return server, err
}
