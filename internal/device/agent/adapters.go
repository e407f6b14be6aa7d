//go:build linux

package agent

import (
	"context"
	"io"

	"deckhand/internal/api"
	"deckhand/internal/progress"
)

// The adapters make a handler of a function that needs less than a whole call.

type (
	none                                = api.None
	handler[Request, Event, Result any] = func(context.Context, Request, api.Stream[Event]) (Result, error)
)

func noEvents[Request, Result any](run func(context.Context, Request) (Result, error)) handler[Request, none, Result] {
	return func(ctx context.Context, request Request, _ api.Stream[none]) (Result, error) {
		return run(ctx, request)
	}
}

func noRequest[Result any](run func(context.Context) (Result, error)) handler[none, none, Result] {
	return noEvents(func(ctx context.Context, _ none) (Result, error) { return run(ctx) })
}

func noResult[Request, Event any](run func(context.Context, Request, func(Event)) error) handler[Request, Event, none] {
	return func(ctx context.Context, request Request, stream api.Stream[Event]) (none, error) {
		return none{}, run(ctx, request, stream.Emit)
	}
}

func withProgress[Request, Result any](
	run func(context.Context, Request, progress.Func) (Result, error),
) handler[Request, progress.Event, Result] {
	return func(ctx context.Context, request Request, stream api.Stream[progress.Event]) (Result, error) {
		return run(ctx, request, stream.Emit)
	}
}

// prompts delivers a signal for each byte from the caller.
func prompts(ctx context.Context, caller io.Reader) <-chan struct{} {
	signals := make(chan struct{})
	go func() {
		for one := make([]byte, 1); ; {
			if _, err := io.ReadFull(caller, one); err != nil {
				return
			}
			select {
			case signals <- struct{}{}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return signals
}
