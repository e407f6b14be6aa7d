// Package session is all that the computer keeps of a Deck while it works with it: the connection
// to its agent, its lock, and what has been played there. Every front end and workflow goes through one.
package session

import (
	"context"
	"encoding/gob"
	"io"
	"sync"
	"sync/atomic"

	"deckhand/internal/api"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/link"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

// Session is the work with one Deck. It connects when it is first used, and again after a break.
type Session struct {
	Deck decks.Deck

	connect    Connector
	connecting chan struct{} // holds a token while one caller connects for all

	mutex  sync.Mutex
	client *api.Client
	held   []steps.Setting // through live views, in the order of pressing

	names     namer
	recording atomic.Pointer[Recording]
	views     atomic.Int32 // that are open
	lent      atomic.Value // the token of the job that has a loan
}

// Connector reaches a Deck's agent.
type Connector func(context.Context, decks.Deck, progress.Func) (*api.Client, error)

// New makes a session that reaches its agent in some way of its own.
func New(deck decks.Deck, connect Connector) *Session {
	return &Session{Deck: deck, connect: connect, connecting: make(chan struct{}, 1)}
}

// With makes a session with a paired Deck.
func With(deck decks.Deck) *Session { return New(deck, link.Connect) }

// To makes a session with the Deck of a name, or with the default one for "".
func To(name string) (*Session, error) {
	deck, err := decks.Choose(name)
	if err != nil {
		return nil, err
	}
	return With(deck), nil
}

// Agent returns the connection to the Deck's agent.
func (s *Session) Agent(ctx context.Context, report progress.Func) (*api.Client, error) {
	select {
	case s.connecting <- struct{}{}:
		defer func() { <-s.connecting }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if client := s.open(); client != nil {
		return client, nil
	}
	client, err := s.connect(ctx, s.Deck, report)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.client = client
	return client, err
}

func (s *Session) open() *api.Client {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.client == nil || s.client.Closed() {
		return nil
	}
	return s.client
}

// Paired reports whether the Deck is among the pairings now. This computer, and one that the environment describes, never are.
func (s *Session) Paired() bool {
	_, err := decks.Find(s.Deck.Name)
	return err == nil
}

// Connected reports whether there is a connection, or one is being made.
func (s *Session) Connected() bool { return len(s.connecting) > 0 || s.open() != nil }

// Reached reports whether the last attempt to connect succeeded, even if the connection has broken since.
func (s *Session) Reached() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.client != nil
}

// Close ends the connection, if there is one.
func (s *Session) Close() {
	if recording := s.Recording(); recording != nil {
		recording.eye.replaceWatch(nil)
	}
	if client := s.open(); client != nil {
		_ = client.Close()
	}
}

// Do makes one call.
func Do[Request, Event, Result any](
	ctx context.Context, s *Session, call api.Call[Request, Event, Result],
	request Request, onEvent func(Event), report progress.Func,
) (result Result, err error) {
	client, err := s.Agent(ctx, report)
	if err != nil {
		return result, err
	}
	result, err = call.Do(ctx, client, request, naming(ctx, s, onEvent))
	s.names.nameIn(ctx, result, err)
	return result, err
}

// Converse makes a call that goes on listening, and calls say for each value that comes, until the call has ended.
func Converse[Request, Event, Result, Value any](
	ctx context.Context, s *Session, call api.Call[Request, Event, Result], request Request, onEvent func(Event),
	values <-chan Value, say func(io.Writer, Value) error, report progress.Func,
) (result Result, err error) {
	client, err := s.Agent(ctx, report)
	if err != nil {
		return result, err
	}
	ended := make(chan struct{})
	defer close(ended)
	result, err = call.Talk(ctx, client, request, naming(ctx, s, onEvent), func(agent io.ReadWriter) error {
		for open := true; open; {
			var value Value
			select {
			case value, open = <-values: // closing the channel counts as a last value
				if err := say(agent, value); err != nil {
					return err
				}
			case <-ended:
				return nil
			}
		}
		return nil
	})
	s.names.nameIn(ctx, result, err)
	return result, err
}

// Prompt sends one byte, for a call that only waits to be told when.
func Prompt(agent io.Writer, _ struct{}) error {
	_, err := agent.Write([]byte{0})
	return err
}

// Gobs sends one call's values as a gob stream.
func Gobs[Value any]() func(io.Writer, Value) error {
	var encoder *gob.Encoder
	return func(agent io.Writer, value Value) error {
		if encoder == nil {
			encoder = gob.NewEncoder(agent)
		}
		return encoder.Encode(value)
	}
}

// Name is how results name a Deck.
type Name struct {
	Name    string `json:"name"`
	Address string `json:"address"`
}

// NameOf names a Deck.
func NameOf(deck decks.Deck) Name { return Name{deck.Name, deck.Address} }

// Name names the session's Deck.
func (s *Session) Name() Name { return NameOf(s.Deck) }
