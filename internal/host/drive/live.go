package drive

import (
	"context"
	"encoding/gob"
	"io"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

// View shows the Deck's screen until ctx ends: one picture for each value from wanted, taken only then.
// A viewer that asks late therefore misses frames, and never gets an old one.
func View(ctx context.Context, deck *session.Session, wanted <-chan struct{}, show func(api.LiveFrame), report progress.Func) error {
	return converse(ctx, deck, api.View, api.None{}, show, report, wanted, func(to io.Writer) func(struct{}) error {
		return func(struct{}) error { _, err := to.Write([]byte{1}); return err }
	})
}

// Control forwards a person's input, as ParseLive reads it, until ctx ends. Then all that it holds is let go.
func Control(ctx context.Context, deck *session.Session, request api.ControlRequest, input <-chan []steps.Step, failed func(api.ControlEvent), report progress.Func) error {
	return converse(ctx, deck, api.Control, request, failed, report, input, func(to io.Writer) func([]steps.Step) error {
		encoder := gob.NewEncoder(to)
		return func(sequence []steps.Step) error { return encoder.Encode(sequence) }
	})
}

// ParseLive reads a step that takes no time, as a hand on a keyboard, mouse or pad makes them.
func ParseLive(line string) ([]steps.Step, error) {
	sequence, err := steps.ParseLine(line, "") // with no place, no message names the key
	if err != nil {
		return nil, err
	}
	if len(sequence) == 1 && sequence[0].Duration == 0 {
		switch sequence[0].Verb {
		case steps.Set, steps.Move, steps.MoveTo, steps.Scroll:
			return sequence, nil
		}
	}
	return nil, fault.New(fault.BadStep, "live input is one press, release or movement at a time").Fix("Use `deckhand input` for other steps.")
}

// converse makes a call, and writes to it each value that comes.
func converse[Request, Event, Value any](ctx context.Context, deck *session.Session, call api.Call[Request, Event, api.None], request Request,
	onEvent func(Event), report progress.Func, values <-chan Value, newWriter func(io.Writer) func(Value) error,
) error {
	client, err := deck.Agent(ctx, report)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, err = call.Talk(ctx, client, request, onEvent, func(conn io.ReadWriter) error {
		for write := newWriter(conn); ; {
			select {
			case value := <-values:
				if err := write(value); err != nil {
					return err
				}
			case <-ctx.Done():
				return nil
			}
		}
	})
	return err
}
