// Package link reaches the agent on a Deck, putting it there first if need be.
package link

import (
	"context"
	"sync"

	"deckhand/internal/api"
	"deckhand/internal/host/decks"
	"deckhand/internal/progress"
)

// Link is the way to one Deck. It connects when it is first used, and again after a break.
type Link struct {
	Deck decks.Deck

	mutex  sync.Mutex
	client *api.Client
}

// To returns the link to the Deck that --deck names.
func To(name string) (*Link, error) {
	deck, err := decks.Choose(name)
	return &Link{Deck: deck}, err
}

// Agent returns the connection to the Deck's agent.
func (l *Link) Agent(ctx context.Context, report progress.Func) (client *api.Client, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.client == nil || l.client.Closed() {
		l.client, err = connect(ctx, l.Deck, report)
	}
	return l.client, err
}

// Connected reports whether there is a connection, or one is being made.
func (l *Link) Connected() bool {
	if !l.mutex.TryLock() {
		return true
	}
	defer l.mutex.Unlock()
	return l.client != nil && !l.client.Closed()
}

// Reached reports whether the last attempt to connect succeeded, even if the connection has broken since.
func (l *Link) Reached() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.client != nil
}

// Close ends the connection, if there is one.
func (l *Link) Close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.client != nil {
		_ = l.client.Close()
	}
}

// Do makes one call over the link.
func Do[Request, Event, Result any](ctx context.Context, l *Link, call api.Call[Request, Event, Result], request Request, onEvent func(Event), report progress.Func) (result Result, err error) {
	client, err := l.Agent(ctx, report)
	if err != nil {
		return result, err
	}
	return call.Do(ctx, client, request, onEvent)
}

// Name is how results name a Deck.
type Name struct {
	Name    string `json:"name"`
	Address string `json:"address"`
}

// NameOf names a Deck.
func NameOf(deck decks.Deck) Name { return Name{deck.Name, deck.Address} }
