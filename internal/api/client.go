package api

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/xtaci/smux"

	"deckhand/internal/fault"
)

// Client is a connection to an agent. Calls may run side by side.
type Client struct {
	session *smux.Session
	broken  atomic.Bool
	lost    func() error // closes a connection that has failed, and says why it did
}

// NewClient takes over a connection on which an agent has greeted us.
// If the other end breaks it off, whyLost is called once, before it is closed, for the error that its calls get.
func NewClient(conn io.ReadWriteCloser, whyLost func() error) (*Client, error) {
	session, err := smux.Client(conn, multiplexing())
	if err != nil {
		return nil, err
	}
	c := &Client{session: session}
	c.lost = sync.OnceValue(func() error {
		c.broken.Store(true)
		if session.IsClosed() { // by us, or after a silence
			return Lost()
		}
		defer session.Close()
		return whyLost()
	})
	// The agent opens no stream, so this returns when the connection breaks, and the next call knows to make another.
	go func() {
		_, _ = session.AcceptStream()
		_ = c.lost()
	}()
	return c, nil
}

// Close ends the connection and cancels its calls.
func (c *Client) Close() error { return c.session.Close() }

// Closed reports whether the connection has ended.
func (c *Client) Closed() bool { return c.broken.Load() || c.session.IsClosed() }

// Do makes the call. Events go to onEvent, which may be nil, in order.
func (c Call[Request, Event, Result]) Do(
	ctx context.Context, client *Client, request Request, onEvent func(Event),
) (Result, error) {
	return c.Talk(ctx, client, request, onEvent, func(io.ReadWriter) error { return nil })
}

// Talk is Do for a call that also exchanges raw bytes with its handler.
func (c Call[Request, Event, Result]) Talk(
	ctx context.Context, client *Client, request Request, onEvent func(Event), talk func(io.ReadWriter) error,
) (result Result, err error) {
	stream, err := client.session.OpenStream()
	if err != nil {
		return result, client.lost()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	context.AfterFunc(ctx, func() { _ = stream.Close() })

	// If the stream is broken, the first read says why.
	if err := newSender(stream).send(c.name, request); err != nil && !errors.Is(err, errBroken) {
		return result, client.failed(ctx, c.name, "its request cannot be encoded", err)
	}
	data, feed := io.Pipe()
	defer feed.CloseWithError(errBroken)
	go func() {
		// When it is the link that broke, the frames below say why.
		if err := talk(readWriter{data, brokenOnError{stream}}); err != nil && !errors.Is(err, errBroken) {
			cancel(err)
		}
		_ = data.Close()
	}()

	decoder := gob.NewDecoder(brokenOnError{stream})
	for {
		var next frame[Event, Result]
		switch err := decoder.Decode(&next); {
		case err != nil && ctx.Err() != nil:
			return result, context.Cause(ctx)
		case errors.Is(err, errBroken):
			return result, client.lost()
		case err != nil:
			return result, client.failed(ctx, c.name, "an event or its result cannot be decoded", err)
		case next.Kind == dataFrame:
			_, _ = feed.Write(next.Data) // fails only if talk has returned, and so wants no more
		case next.Kind == eventFrame && onEvent != nil:
			onEvent(next.Event)
		case next.Kind == lastFrame && next.Err != nil && next.Err.Code == fault.Cancelled && ctx.Err() != nil:
			return next.Result, context.Cause(ctx) // the agent knows only that we hung up
		case next.Kind == lastFrame && next.Err != nil:
			return next.Result, next.Err
		case next.Kind == lastFrame:
			return next.Result, nil
		}
	}
}

// failed is the error for a call that this end cannot encode or decode. It is put in the agent's log with the others.
func (c *Client) failed(ctx context.Context, name, why string, err error) error {
	what := fmt.Sprintf("the call %q to the agent failed: %s: %v", name, why, err)
	if name != LogFault.name {
		_, _ = LogFault.Do(ctx, c, what, nil)
	}
	return callFault(what)
}
